import { build } from "esbuild";

/** Importing `x.client.ts` or `x.client.js` gives the text of a browser script: that file with all that it imports. */
export const bundleClient = {
  name: "bundle-client",
  setup({ onLoad }) {
    onLoad({ filter: /\.client\.[jt]s$/ }, async ({ path }) => {
      const { outputFiles } = await build({ entryPoints: [path], bundle: true, format: "esm", write: false });
      return { contents: outputFiles[0].text, loader: "text" };
    });
  },
};
