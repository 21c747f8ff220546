const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** A script for a POSIX shell to source. It puts the folders in front of whatever PATH that shell has. */
export function shellEnv(directories: string[], settings: Record<string, string>): string {
  const exports = Object.entries(settings).map(([name, value]) => `export ${name}=${quote(value)}\n`);
  return [`export PATH=${quote(directories.join(":"))}:"$PATH"\n`, ...exports].join("");
}
