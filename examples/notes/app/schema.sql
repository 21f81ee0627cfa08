CREATE TABLE IF NOT EXISTS documents (name TEXT PRIMARY KEY, title TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS notes (
  document TEXT NOT NULL, number INTEGER NOT NULL, text TEXT NOT NULL, quote TEXT NOT NULL,
  PRIMARY KEY (document, number)
);
CREATE TABLE IF NOT EXISTS tags (
  document TEXT NOT NULL, number INTEGER NOT NULL, tag TEXT NOT NULL,
  PRIMARY KEY (document, number, tag)
);
