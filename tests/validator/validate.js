// @ts-check
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import validator from "gltf-validator";

/** @typedef {{ severity: number, code: string, pointer?: string, message: string }} Issue */

const LEVELS = ["0", "1", "2", "3"];
const ERROR = 0;

/** @type {(folder: string) => string[]} */
const modelsIn = (folder) =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? modelsIn(path) : /\.(gltf|glb)$/i.test(path) ? [path] : [];
  });

/** @type {(tool: string, model: string, work: string) => Promise<string[]>} */
async function errorsOf(tool, model, work) {
  const [baked, exported] = [join(work, "model.wsgmesh"), join(work, "model.glb")];
  execFileSync(tool, [model, "-o", baked, "--force"], { stdio: "pipe" });
  const errors = [];
  for (const level of LEVELS) {
    execFileSync(tool, ["export", baked, "--level", level, "-o", exported], { stdio: "pipe" });
    const report = await validator.validateBytes(readFileSync(exported), { maxIssues: 0 });
    /** @type {Issue[]} */
    const issues = report.issues.messages;
    for (const { code, pointer, message } of issues.filter((issue) => issue.severity === ERROR)) {
      errors.push(`level ${level}: ${code} at ${pointer}: ${message}`);
    }
  }
  return errors;
}

const [tool, ...folders] = process.argv.slice(2);
const models = folders.flatMap(modelsIn);
const work = mkdtempSync(join(tmpdir(), "wsg-validate-"));
let failed = 0;
for (const model of models) {
  const errors = await errorsOf(tool, model, work).catch((error) => [String(error)]);
  errors.slice(0, 5).forEach((error) => console.log(`${model}: ${error}`));
  failed += Math.min(errors.length, 1);
}
rmSync(work, { recursive: true });
console.log(`${models.length - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 || models.length === 0 ? 1 : 0;
