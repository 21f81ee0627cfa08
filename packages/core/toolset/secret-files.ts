const TEMPLATE = /[._-](?:example|examples|sample|template|tmpl|tpl|dist|schema)(?:[._-]|$)/i;

/** Whether a file or folder of this name may hold secrets. A template, such as `.env.example`, is there to be read. */
export const isEnvFile = (name: string): boolean => /^\.env/i.test(name) && !TEMPLATE.test(name);
