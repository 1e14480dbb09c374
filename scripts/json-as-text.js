import fs from "node:fs";

/** Keeps a required JSON file as one string, which costs nothing to load until it is used. A large literal does. */
export const jsonAsText = {
  name: "json-as-text",
  setup(build) {
    build.onLoad({ filter: /\.json$/ }, ({ path }) => ({
      contents: `module.exports = JSON.parse(${JSON.stringify(JSON.stringify(JSON.parse(fs.readFileSync(path, "utf8"))))});`,
    }));
  },
};
