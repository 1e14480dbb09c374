import fs from "node:fs";
import { fileURLToPath } from "node:url";
import Handlebars from "handlebars";

// Imported by its path, so that it is bundled. The package's name is external, and would load twenty files.
const RUNTIME = fileURLToPath(import.meta.resolve("handlebars/runtime.js"));

/** `import layout from "./x.hbs"` gives a render function. Only `.html.hbs` templates escape HTML. */
export const precompileTemplates = {
  name: "precompile-templates",
  setup(build) {
    build.onLoad({ filter: /\.hbs$/ }, ({ path }) => {
      const options = { noEscape: !path.endsWith(".html.hbs"), knownHelpersOnly: true };
      const compiled = Handlebars.precompile(fs.readFileSync(path, "utf8").replaceAll("\r\n", "\n"), options);
      return {
        contents: `import Handlebars from ${JSON.stringify(RUNTIME)}; export default Handlebars.template(${compiled});`,
      };
    });
  },
};
