import fs from "node:fs";
import path from "node:path";

const DEFAULT_WHITELIST = "toolmint.yaml";
export const POLICY_NAMES = ["toolmint.policy.yaml", "toolmint.policy.yml"];

/** This folder and those above it, up to the repository's root or, outside a repository, the file system's. */
export function foldersUpFrom(dir: string): string[] {
  const isTop = path.dirname(dir) === dir || fs.existsSync(path.join(dir, ".git"));
  return isTop ? [dir] : [dir, ...foldersUpFrom(path.dirname(dir))];
}

/** Undefined outside a repository. */
export function repositoryRoot(dir: string): string | undefined {
  const top = foldersUpFrom(dir).at(-1) as string;
  return fs.existsSync(path.join(top, ".git")) ? top : undefined;
}

/**
 * The whitelist's absolute path. A folder means its default whitelist, which may also end in `.yml`. With nothing
 * named, it is the nearest one in the working folder or above it.
 */
export function locateWhitelist(config?: string): string {
  if (config === undefined) {
    const candidates = foldersUpFrom(process.cwd()).map((dir) => locateWhitelist(dir));
    return candidates.find((file) => fs.existsSync(file)) ?? path.resolve(DEFAULT_WHITELIST);
  }
  const given = path.resolve(config);
  const file = fs.existsSync(`${given}/.`) ? path.join(given, DEFAULT_WHITELIST) : given;
  const short = file.replace(/\.yaml$/, ".yml");
  return path.basename(file) === DEFAULT_WHITELIST && !fs.existsSync(file) && fs.existsSync(short) ? short : file;
}

/** `support.yaml` has `support.lock.json` beside it. */
export const lockFileOf = (whitelistFile: string) => `${whitelistFile.replace(/\.(ya?ml|json)$/i, "")}.lock.json`;

/** The policies over a whitelist, outermost first. One in a linked folder is under those of both its homes. */
export function policyFilesOver(whitelistFile: string, exists: (file: string) => boolean = fs.existsSync): string[] {
  const real = (dir: string) => (fs.existsSync(dir) ? fs.realpathSync(dir) : dir);
  const dir = path.dirname(whitelistFile);
  const given = foldersUpFrom(dir).reverse();
  const seen = new Set(given.map(real));
  const folders = [...given, ...foldersUpFrom(real(dir)).filter((folder) => !seen.has(folder))];
  return folders.flatMap((folder) => POLICY_NAMES.map((name) => path.join(folder, name))).filter(exists);
}

/** Code hosts name a file from the repository's root, whatever folder the command ran in. */
export const repositoryPath = (file: string) =>
  path.relative(repositoryRoot(path.dirname(file)) ?? process.cwd(), file).replaceAll(path.sep, "/");
