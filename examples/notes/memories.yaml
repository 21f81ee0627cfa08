playbook: notes
memories:
  - step: fetch
    tldr: A missing document is usually on the mirror
    detail: The primary site drops old documents. Call fetch_document again with site "mirror". Do not skip it.
  - step: extract
    tldr: Copy quotes letter for letter, in the document's own language
    detail: The check looks for each quote in its document. The note itself is always in English.
  - step: quality
    tldr: Staging a document again replaces all its notes
    detail: To mend one note, send that document's good notes along with it.
  - step: migrate
    tldr: Never write to app/app.db with a script of your own
    detail: If migrate leaves a table out, read tools/migrate.py and propose a fix for it.
