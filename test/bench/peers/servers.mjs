// The servers that some of the peers need. Each starts itself or gives its command line, or says what is missing.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Broker } from "../../../infra/kafka/broker.mjs";
import { missingForKafka } from "../../../infra/kafka/jars.mjs";

const succeeds = (program, ...args) => spawnSync(program, args, { stdio: "ignore" }).status === 0;
const DEBIAN_POSTGRES = "/usr/lib/postgresql";
const postgres = (program) =>
  existsSync(DEBIAN_POSTGRES) ? `${DEBIAN_POSTGRES}/${readdirSync(DEBIAN_POSTGRES)[0]}/bin/${program}` : program;

const SERVERS = {
  kafka: {
    lacks: missingForKafka,
    async start({ data, ports: [port] }) {
      const broker = new Broker({ folder: join(data, "broker"), port });
      await broker.start();
      return broker.process;
    },
  },
  restate: {
    launch: ({ data, ports: [ingress, admin, node] }) => ({
      argv: [
        fileURLToPath(
          new URL(
            `node_modules/@restatedev/restate-server-${process.platform}-${process.arch}/bin/restate-server`,
            import.meta.url,
          ),
        ),
        ...[
          "--base-dir",
          data,
          "--listen-mode=tcp",
          "--bind-ip=127.0.0.1",
          "--advertised-host=127.0.0.1",
          `--bind-port=${node}`,
        ],
      ],
      env: {
        RESTATE_INGRESS__BIND_ADDRESS: `127.0.0.1:${ingress}`,
        RESTATE_ADMIN__BIND_ADDRESS: `127.0.0.1:${admin}`,
        RESTATE_DISABLE_TELEMETRY: "true",
      },
      // Its partitions elect their leaders a little after it reports health.
      isReady: () =>
        fetch(`http://127.0.0.1:${admin}/health`).then(
          ({ ok }) => ok && sleep(2000, true),
          () => false,
        ),
    }),
  },
  temporal: {
    lacks: () => !succeeds("temporal", "--version") && "the `temporal` command",
    launch: ({ data, ports: [port] }) => ({
      argv: [
        ...[
          "temporal",
          "server",
          "start-dev",
          "--headless",
          "--ip=127.0.0.1",
          `--port=${port}`,
          `--db-filename=${data}/temporal.db`,
        ],
        // Tuned: about twice as fast as the defaults on this workload.
        "--sqlite-pragma=journal_mode=WAL",
        ...[
          "system.enableActivityEagerExecution=true",
          "history.transferProcessorMaxPollRPS=10000",
          "frontend.enableServerVersionCheck=false",
        ].map((value) => `--dynamic-config-value=${value}`),
      ],
      env: { TEMPORAL_VERSION_CHECK_DISABLED: "1" },
      isReady: () =>
        succeeds("temporal", "operator", "namespace", "describe", "--namespace=default", `--address=127.0.0.1:${port}`),
    }),
  },
  dbos: {
    lacks: () => !succeeds(postgres("initdb"), "--version") && "PostgreSQL",
    launch({ data, ports: [port] }) {
      // PostgreSQL will not run as root.
      const asUser = process.getuid() === 0 ? ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] : [];
      if (asUser.length > 0) {
        chmodSync(dirname(data), 0o755);
        execFileSync("chown", ["nobody", data]);
      }
      const [program, ...args] = [
        ...asUser,
        postgres("initdb"),
        `--pgdata=${data}`,
        "--username=postgres",
        "--auth=trust",
      ];
      execFileSync(program, args, { stdio: "ignore" });
      return {
        argv: [
          ...asUser,
          postgres("postgres"),
          "-D",
          data,
          `--port=${port}`,
          "--listen_addresses=127.0.0.1",
          "--unix_socket_directories=",
        ],
        isReady: () => succeeds(postgres("pg_isready"), "--host=127.0.0.1", `--port=${port}`),
      };
    },
  },
};

export const lacks = (system) => SERVERS[system]?.lacks?.();

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Resolves with the server's process once it is ready, or with undefined for a system that has none. */
export async function startServer(settings) {
  const { start, launch } = SERVERS[settings.system] ?? {};
  if (!launch) return start?.(settings);
  const { argv, env, isReady } = launch(settings);
  const server = spawn(argv[0], argv.slice(1), { env: { ...process.env, ...env }, stdio: "ignore" });
  for (let tries = 0; tries < 300; tries++) {
    if (await isReady()) return server;
    await sleep(100);
  }
  server.kill("SIGKILL");
  throw new Error(`The server of ${settings.system} did not start.`);
}
