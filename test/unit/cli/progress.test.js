import assert from "node:assert/strict";
import { mock } from "node:test";
import { stripVTControlCharacters } from "node:util";
import { print, progress, progressIfSlow } from "../../../programs/cli/terminal.ts";

/** What some steps write. A number is a pause of so many seconds. */
function outputOf(isTTY, ...steps) {
  const [written, wasTTY] = [{ stdout: "", stderr: "" }, process.stderr.isTTY];
  process.stderr.isTTY = isTTY;
  mock.timers.enable({ apis: ["setTimeout", "Date"] });
  for (const name of Object.keys(written))
    mock.method(process[name], "write", (text) => (written[name] += stripVTControlCharacters(text)));
  try {
    for (const step of steps) {
      if (typeof step === "number") mock.timers.tick(step * 1000);
      else step();
    }
    return written;
  } finally {
    mock.reset();
    process.stderr.isTTY = wasTTY;
  }
}

describe("the progress of the berth command", () => {
  const steps = [() => progressIfSlow("Connecting"), 1, () => progress("Reading"), 2, 4, () => print("report"), 60];

  it("names a slow step again on a terminal, and ends with the report", () => {
    const stderr = "Reading ...\nReading (2 s) ...\nReading (6 s) ...\n";
    assert.deepEqual(outputOf(true, ...steps), { stdout: "report\n", stderr });
  });

  it("names each step once in a log", () => {
    assert.deepEqual(outputOf(false, ...steps), { stdout: "report\n", stderr: "Reading ...\n" });
  });
});
