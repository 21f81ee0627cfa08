import type { StartRequest } from "../../../schemas/api.ts";
import { CAPS } from "../../../schemas/caps.ts";
import { formatCount } from "../format.ts";

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(";base64,")[1] ?? "");
    reader.onerror = () => reject(new Error(`"${file.name}" cannot be read. Choose it again.`));
    reader.readAsDataURL(file);
  });
}

/** The gateway judges each file. The caps are checked here too, since reading a huge file would hang the page. */
export async function attachmentsOf(files: readonly File[]): Promise<StartRequest["attachments"]> {
  if (files.length === 0) return undefined;
  if (files.length > CAPS.attachments) {
    throw new Error(`There are ${files.length} attachments, and the most is ${CAPS.attachments}.`);
  }
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  if (bytes > CAPS.attachedBytes) {
    const most = formatCount(CAPS.attachedBytes);
    throw new Error(`The attachments are too large: they have ${formatCount(bytes)} bytes, and the most is ${most}.`);
  }
  return Promise.all(files.map(async (file) => ({ name: file.name, content: { base64: await base64Of(file) } })));
}
