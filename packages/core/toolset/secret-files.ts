/** The word comes last, or before a format. `.env.example.com` and `.env.dist.local` are real ones. */
const TEMPLATE = /[._-](?:examples?|sample|template|tmpl|tpl|dist|schema)(?:\.(?:json|ya?ml|toml|md|txt|[jt]s))?$/i;

export const isEnvTemplate = (name: string): boolean => /^\.env/i.test(name) && TEMPLATE.test(name);

/** Whether a file or folder of this name may hold secrets. A template, such as `.env.example`, is there to be read. */
export const isEnvFile = (name: string): boolean => /^\.env/i.test(name) && !TEMPLATE.test(name);
