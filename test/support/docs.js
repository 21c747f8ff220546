import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parse, parseDocument } from "yaml";
import { readProjectFile } from "./berth.js";
import { shell } from "./package.js";

export async function blocksOf(page) {
  const text = await readProjectFile("docs", page);
  return [...text.matchAll(/^```(\w+)\n(.*?)^```$/gms)].map(([, language, body]) => ({ language, body }));
}

/** A page shows only the pools that it adds to a stack file. */
async function writeBlock(path, body) {
  if (!/Pulumi\.\w+\.yaml$/.test(path) || !existsSync(path)) return writeFile(path, body);
  const file = parseDocument(await readFile(path, "utf8"));
  for (const [name, pool] of Object.entries(parse(body).config["berth:pools"])) {
    file.setIn(["config", "berth:pools", name], pool);
  }
  await writeFile(path, String(file));
}

const squeezed = (text) => text.replace(/ +/g, " ").trim();

/**
 * Does what a page says: runs its `sh` blocks, writes each block that starts with the name of a file,
 * and holds each line of a `text` block against what the last commands printed.
 */
export async function followPage(user, page) {
  let output = "";
  for (const { language, body } of await blocksOf(page)) {
    if (language === "sh") {
      const result = await shell(user, body);
      assert.ok(result.ok, `${body}\n${result.output}`);
      output = result.output;
    } else if (language === "text") {
      const missing = body.split("\n").filter((line) => !squeezed(output).includes(squeezed(line)));
      assert.deepEqual(missing, [], `${page} shows lines that were not printed:\n${missing.join("\n")}\n\n${output}`);
    } else {
      const [, file] = /^(?:#|\/\/) (\S+)\n/.exec(body) ?? assert.fail(`A ${language} block of ${page} names no file.`);
      await writeBlock(join(user.cwd, file), body);
    }
  }
}
