import fs from "node:fs";
import path from "node:path";

const readJson = (file) => JSON.parse(fs.readFileSync(file, "utf8"));

/**
 * A plugin that edits files of a package as they are bundled. `patches` maps a file's path in the package to a
 * function from its text to the new text. A patch relies on internals that any release may change, so the build fails
 * unless exactly `version` is pinned and installed, and every patch is applied.
 */
export function patchPackage(name, version, patches) {
  return {
    name: `patch ${name}`,
    setup({ initialOptions, onStart, onLoad, onEnd }) {
      const root = initialOptions.absWorkingDir ?? process.cwd();
      const folder = fs.realpathSync(path.join(root, "node_modules", name));
      const files = new Map(Object.keys(patches).map((file) => [path.join(folder, file), file]));
      const unreached = new Set(files.values());

      onStart(() => {
        const found = {
          "package.json asks for": readJson(path.join(root, "package.json")).devDependencies?.[name],
          "node_modules holds": readJson(path.join(folder, "package.json")).version,
        };
        const errors = Object.entries(found)
          .filter(([, other]) => other !== version)
          .map(([where, other]) => ({ text: `The patch is for ${name} ${version}, but ${where} ${other}.` }));
        return { errors };
      });

      onLoad({ filter: /\.[cm]?js$/, namespace: "file" }, async (loaded) => {
        const file = files.get(loaded.path);
        if (!file) return undefined;
        unreached.delete(file);
        try {
          return { contents: await patches[file](fs.readFileSync(loaded.path, "utf8")) };
        } catch (error) {
          return { errors: [{ text: `The patch of ${name}/${file} no longer matches: ${error.message}` }] };
        }
      });

      onEnd(({ errors }) => {
        // A build that has failed may not have come as far as these files.
        if (errors.length > 0) return undefined;
        return { errors: [...unreached].map((file) => ({ text: `The build never reached ${name}/${file}.` })) };
      });
    },
  };
}

/** A patch that swaps each key of `replacements` for its value. Each key must occur exactly once. */
export function replacing(replacements) {
  return (source) =>
    Object.entries(replacements).reduce((text, [old, replacement]) => {
      const parts = text.split(old);
      if (parts.length !== 2) throw new Error(`found \`${old}\` ${parts.length - 1} times.`);
      return parts.join(replacement);
    }, source);
}
