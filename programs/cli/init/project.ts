import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { messageOf, UserError } from "../../../base/errors.ts";
import { PACKAGE, PACKAGE_ROOT } from "../../../base/package.ts";

export const INSTALLED = `node_modules/${PACKAGE.name}`;
const TEMPLATES = join(PACKAGE_ROOT, "templates");

/** Gives the names of the files that it wrote. One that is there already stays as it is. */
function copyTemplates(folder: string, to: string): string[] {
  return readdirSync(join(TEMPLATES, folder)).flatMap((name) => {
    const path = join(to, name);
    if (existsSync(path)) return [];
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, readFileSync(join(TEMPLATES, folder, name)));
    return path;
  });
}

function addLine(file: string, line: string): string[] {
  const text = existsSync(file) ? readFileSync(file, "utf8") : "";
  if (text.split(/\r?\n/).includes(line)) return [];
  appendFileSync(file, `${/[^\n]$/.test(text) ? "\n" : ""}${line}\n`);
  return [file];
}

interface Manifest {
  type?: string;
  main?: string;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

function readManifest(): Manifest {
  try {
    return existsSync("package.json") ? (JSON.parse(readFileSync("package.json", "utf8")) as Manifest) : {};
  } catch (error) {
    throw new UserError("config", `package.json cannot be read: ${messageOf(error)}`);
  }
}

/** The project makes the folder an ES module, which would break somebody's own code in it. */
export function requireRoomForProject(): void {
  const { main } = readManifest();
  const code = [main, "index.js", "index.ts"].find((file) => file !== undefined && existsSync(file));
  if (code)
    throw new UserError("usage", `This folder has a program of its own (${code}). Run berth init in an empty one.`);
}

/** Writes a project that runs the installed package, into the current folder. */
export function writeProject(): string[] {
  const manifest = readManifest();
  const isListed = PACKAGE.name in { ...manifest.dependencies, ...manifest.devDependencies };
  // By path, never by name: the name on a registry is not this package.
  const dependencies = isListed
    ? manifest.dependencies
    : { ...manifest.dependencies, [PACKAGE.name]: `file:${PACKAGE_ROOT}` };
  const updated = { private: true, ...manifest, type: "module", dependencies };
  writeFileSync("package.json", `${JSON.stringify(updated, undefined, 2)}\n`);
  return [
    ...copyTemplates("project", "."),
    "package.json",
    ...addLine(".gitignore", "node_modules/"),
    // A link would leave Pulumi's SDK out of this folder's node_modules, where its CLI looks for it.
    ...(isListed ? [] : addLine(".npmrc", "install-links=true")),
  ];
}

/** Why `npm ci` would fail in a workflow, which has only the repository. */
export function whyCiCannotInstall(): string | undefined {
  const { dependencies, devDependencies } = readManifest();
  const source = { ...dependencies, ...devDependencies }[PACKAGE.name] ?? "";
  const isOutside = source.startsWith("file:") && relative(".", source.slice("file:".length)).startsWith("..");
  if (!isOutside && !source.startsWith("git+file:")) return undefined;
  const cure = "Install it from a git URL that GitHub can reach, or from the file of npm pack, committed here.";
  return `The workflows cannot install ${PACKAGE.name} from ${source}, which is on this machine only. ${cure}`;
}

export function writeWorkflows(): string[] {
  return copyTemplates("workflows", join(".github", "workflows"));
}
