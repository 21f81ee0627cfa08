/** A PDF with one line of Latin-1 text on each page. `trailer` adds to its last dictionary. */
export function pdfOf(pages, trailer = "") {
  const font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>";
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, n) => `${3 + 2 * n} 0 R`).join(" ")}]>>`,
    ...pages.flatMap((text, n) => {
      const stream = `BT /F 12 Tf 20 700 Td (${text}) Tj ET`;
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources${font}/Contents ${4 + 2 * n} 0 R>>`,
        `<</Length ${stream.length}>>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  return fileOf(objects, trailer);
}

/** A page with these `[x, y, text]` in the font `/F`, and these annotations. The `objects` are numbered from 5. */
export function pageOf(texts, { annotations = [], font = "/Subtype/Type1/BaseFont/Helvetica", objects = [] }) {
  const stream = texts.map(([x, y, text]) => `BT /F 12 Tf ${x} ${y} Td ${text} Tj ET`).join("\n");
  const listed = annotations.map((_, n) => `${5 + objects.length + n} 0 R`).join(" ");
  return fileOf([
    `<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[${listed}]>>>>`,
    "<</Type/Pages/Count 1/Kids[3 0 R]>>",
    `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F<</Type/Font${font}>>>>>>/Contents 4 0 R/Annots[${listed}]>>`,
    `<</Length ${stream.length}>>\nstream\n${stream}\nendstream`,
    ...objects,
    ...annotations.map((entries) => `<</Type/Annot${entries}>>`),
  ]);
}

function fileOf(objects, trailer = "") {
  let body = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const end = `trailer\n<</Size ${objects.length + 1}/Root 1 0 R${trailer}>>\nstartxref\n${body.length}\n%%EOF\n`;
  return Buffer.from(body + table + end, "latin1");
}

const key = `<${"ab".repeat(32)}>`;
export const LOCKED = `/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${key}/U${key}>>`;
