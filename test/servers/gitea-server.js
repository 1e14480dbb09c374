import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { condaBin, dataFolder, freePort, startServer } from "./processes.js";

export const USER = "tester";
export const PASSWORD = "loopback-only-1";
const NOBODY = 65534;

const settings = (port) => `
server.HTTP_ADDR=127.0.0.1 server.HTTP_PORT=${port} server.ROOT_URL=http://127.0.0.1:${port}/ server.DISABLE_SSH=true
server.OFFLINE_MODE=true database.DB_TYPE=sqlite3 security.INSTALL_LOCK=true security.DISABLE_WEBHOOKS=true
repository.DISABLE_MIGRATIONS=true mirror.ENABLED=false cron.update_checker.ENABLED=false
database.SQLITE_JOURNAL_MODE=WAL indexer.ISSUE_INDEXER_TYPE=db`;

/** An empty Gitea on loopback. `url` is its API's, `token` its administrator's, and `spec` the text that it serves. */
export async function startGitea() {
  const [bin, cwd, port] = [condaBin("gitea=1.25.5", "git"), dataFolder(), await freePort()];
  const ini = settings(port).replace(/\s(\S+)\.(\w+=\S+)/g, "[$1]\n$2\n");
  fs.writeFileSync(path.join(cwd, "app.ini"), ini);
  // Gitea refuses to run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) for (const file of [cwd, path.join(cwd, "app.ini")]) fs.chownSync(file, NOBODY, NOBODY);
  const options = { cwd, env: { HOME: cwd, USER: "gitea", PATH: `${bin}:/usr/bin:/bin` }, encoding: "utf8", ...user };
  const place = ["--work-path", cwd, "--config", path.join(cwd, "app.ini")];
  const gitea = (line) => execFileSync(path.join(bin, "gitea"), [...place, ...line.split(" ")], options);

  gitea("migrate");
  gitea(
    `admin user create --admin --username ${USER} --password ${PASSWORD} --email ${USER}@example.com --must-change-password=false`,
  );
  const token = gitea(`admin user generate-access-token --username ${USER} --scopes all --raw`)
    .trim()
    .split("\n")
    .at(-1);
  const origin = `http://127.0.0.1:${port}`;
  const stop = await startServer(path.join(bin, "gitea"), [...place, "web"], options, `${origin}/api/healthz`);
  const specUrl = `${origin}/swagger.v1.json`;
  return { url: `${origin}/api/v1`, token, specUrl, spec: await (await fetch(specUrl)).text(), stop };
}
