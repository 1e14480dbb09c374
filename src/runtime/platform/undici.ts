// `#undici` for bundlers. undici's own files `require` Node's modules, which fails in an ES module bundle, so the build
// makes this copy, which does not. Without a bundler, `#undici` is the installed package.
export { Agent, Pool, ProxyAgent, setGlobalDispatcher } from "undici";
