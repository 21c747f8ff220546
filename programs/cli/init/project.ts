import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { parse } from "yaml";
import { messageOf, UserError } from "../../../base/errors.ts";
import { INSTALLED, PACKAGE, PACKAGE_ROOT } from "../../../base/package.ts";
import { projectIn, stackFilePath } from "../../../components/project.ts";

const TEMPLATES = join(PACKAGE_ROOT, "templates");
const SDK = "@pulumi/pulumi";

/** Each with its lock file, and the command that installs just what that lists. */
const PACKAGE_MANAGERS = [
  { name: "pnpm", lockFile: "pnpm-lock.yaml", inCi: "corepack enable && pnpm install --frozen-lockfile" },
  { name: "yarn", lockFile: "yarn.lock", inCi: "corepack enable && yarn install --frozen-lockfile" },
];

function packageManager(): { name: string; inCi: string } {
  return PACKAGE_MANAGERS.find(({ lockFile }) => existsSync(lockFile)) ?? { name: "npm", inCi: "npm ci" };
}

/** The command that has to run before Pulumi can, if any. */
export function installStep(): string[] {
  const { name } = packageManager();
  // Only npm takes a lock file that lacks a dependency which was added by hand.
  return name === "npm" && existsSync(join("node_modules", SDK)) ? [] : [`${name} install`];
}

/** Gives the names of the files that it wrote. One that is there already stays as it is. */
function copyTemplates(folder: string, to: string, adapt = (text: string) => text): string[] {
  return readdirSync(join(TEMPLATES, folder), { withFileTypes: true }).flatMap((entry) => {
    const [template, path] = [join(folder, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) return copyTemplates(template, path, adapt);
    if (existsSync(path)) return [];
    const text = adapt(readFileSync(join(TEMPLATES, template), "utf8"));
    mkdirSync(to, { recursive: true });
    writeFileSync(path, text, { mode: text.startsWith("#!") ? 0o777 : 0o666 });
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
    throw new UserError("usage", `This folder already has a program (${code}). Run berth init in an empty folder.`);
}

/** Writes a project that runs the installed package, into the current folder. */
export function writeProject(): string[] {
  const manifest = readManifest();
  const listed = { ...manifest.dependencies, ...manifest.devDependencies };
  const isListed = PACKAGE.name in listed;
  const dependencies = {
    // Pulumi looks for its SDK in the project, where pnpm puts only what is listed.
    ...(SDK in listed ? {} : { [SDK]: PACKAGE.dependencies[SDK] }),
    ...manifest.dependencies,
    // By path, never by name: the name on a registry is not this package.
    ...(isListed ? {} : { [PACKAGE.name]: `file:${PACKAGE_ROOT}` }),
  };
  const updated = { private: true, ...manifest, type: "module", dependencies };
  writeFileSync("package.json", `${JSON.stringify(updated, undefined, 2)}\n`);
  return [
    ...copyTemplates("project", "."),
    ...(packageManager().name === "pnpm" ? copyTemplates("pnpm", ".") : []),
    "package.json",
    ...addLine(".gitignore", "node_modules/"),
    // Through a link, berth would use another copy of Pulumi's SDK than the one that runs the program.
    ...(isListed ? [] : addLine(".npmrc", "install-links=true")),
  ];
}

/** Why the install would fail in a workflow, which has only the repository. */
export function whyCiCannotInstall(): string | undefined {
  const { dependencies, devDependencies } = readManifest();
  const source = { ...dependencies, ...devDependencies }[PACKAGE.name] ?? "";
  const isOutside = source.startsWith("file:") && relative(".", source.slice("file:".length)).startsWith("..");
  if (!isOutside && !source.startsWith("git+file:")) return undefined;
  const cure =
    "Install it from a git URL that GitHub can reach, or commit the file that npm pack creates and install from that.";
  return `The workflows cannot install ${PACKAGE.name} from ${source}, which is on this machine only. ${cure}`;
}

/** A line of bash that sets `stacks` to the names of those that have a file. */
function stackLister(): string {
  const pattern = stackFilePath(projectIn("."), "*").replaceAll(sep, "/");
  const [before = "", after = ""] = pattern.split("*").map((part) => part.replace(/[^\w./-]/gu, "\\$&"));
  return `stacks=(${before}*${after}) && stacks=("\${stacks[@]#${before}}") && stacks=("\${stacks[@]%${after}}")`;
}

export function writeWorkflows(): string[] {
  return copyTemplates("workflows", join(".github", "workflows"), (text) =>
    text.replace("run: npm ci", `run: ${packageManager().inCi}`).replace(/stacks=\(Pulumi.*/, stackLister),
  );
}

/** Writes a stack file where Pulumi reads it. Beside a `Pulumi.json` it is JSON, and so loses its comments. */
export function writeStackFile(path: string, yaml: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, path.endsWith(".json") ? `${JSON.stringify(parse(yaml), undefined, 2)}\n` : yaml);
}

/** The path from a stack file to the JSON Schema, for an editor. */
export function schemaPath(stackFile: string, isNew: boolean): string {
  const schema = join(isNew || existsSync(INSTALLED) ? INSTALLED : PACKAGE_ROOT, "stack.schema.json");
  return relative(dirname(stackFile), schema).replaceAll(sep, "/");
}
