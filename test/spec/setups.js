// Projects whose spec is given as the text or bytes of a file.
import fs from "node:fs";
import { generate } from "toolmint";
import { depotFiles } from "../support/depot.js";
import { scratchProject } from "../support/project.js";

export const bins = { paths: { "/bins": { get: {} } } };
export const fromFile = (name, text) => ({ spec: bins, api: { spec: name }, files: { [name]: text } });

/** `bytes` are files that are written as they are. */
export async function generated(setup, bytes = {}) {
  const project = scratchProject(depotFiles(setup));
  for (const [name, content] of Object.entries(bytes)) fs.writeFileSync(project.at(name), content);
  return { project, ...(await generate({ config: project.config })) };
}

export const diagnose = async (setup, bytes) => (await generated(setup, bytes)).diagnostics;
