import fs from "node:fs";
import Handlebars from "handlebars";

/** `import layout from "./x.hbs"` gives a render function. Only `.html.hbs` templates escape HTML. */
export const precompileTemplates = {
  name: "precompile-templates",
  setup(build) {
    build.onLoad({ filter: /\.hbs$/ }, ({ path }) => {
      const options = { noEscape: !path.endsWith(".html.hbs"), knownHelpersOnly: true };
      const compiled = Handlebars.precompile(fs.readFileSync(path, "utf8").replaceAll("\r\n", "\n"), options);
      return {
        contents: `import Handlebars from "handlebars/runtime.js"; export default Handlebars.template(${compiled});`,
      };
    });
  },
};
