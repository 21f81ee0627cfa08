// What `waiting` and `kafka-waiting` measure, on a log that each of them gives.
//
// Runs wait for data, for 14 days at most. A restart is timed from the spawn of the process until a waiting run that is
// sent its data has completed, and is the median of five. Memory and processor time are those of the process after half a
// minute to settle, over the next half minute. The rest is measured with the 100,000 still waiting. The runs that are due
// at one moment are begun on a clock that stands still. Lateness is the time of `task.completed` less the wait's `until`.
import { randomInt } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { atMost, medianOf, timeMs } from "./figures.mjs";
import { named, until } from "./kafka.mjs";
import { cpuMs, residentMb } from "./processes.mjs";

const MANY = Number(process.env.WAITING_RUNS || 100_000);
const FEW = MANY / 10;
const PARENTS = MANY / 50;
const RESTARTS = 5;
const TIMERS = 10;
const QUIET_MS = 30_000;
const HOUR_MS = 3_600_000;

const TEAMS = {
  parcel: { plan: [{ id: "parcel", wait: { for: "parcel", timeout: "14d" } }] },
  hour: { plan: [{ id: "pause", wait: "1h" }] },
  timer: { plan: [{ id: "pause", wait: "2s" }] },
  child: { model: "openai/scripted", lead: "agent", roles: { agent: { instructions: "Check it." } } },
  parent: { plan: [{ id: "fraud", team: "./child.json" }] },
};

const count = (number) => number.toLocaleString("en");
const under = (measure, value, limit, unit) => ({ measure, value, unit, target: `under ${limit}`, met: value < limit });

export async function writeTeams(scratch, loadTeam) {
  const folder = join(scratch, "teams");
  const teams = {};
  mkdirSync(folder);
  for (const [name, team] of Object.entries(TEAMS)) {
    const file = join(folder, `${name}.json`);
    writeFileSync(file, JSON.stringify({ name, sandbox: "none", ...team }));
    teams[name] = await loadTeam(file);
  }
  return { folder, teams };
}

function stillClock(nowMs) {
  const after = (delayMs, fire) => {
    const timer = setTimeout(fire, Math.min(delayMs, HOUR_MS));
    return () => clearTimeout(timer);
  };
  return { now: () => nowMs, random: () => randomInt(2 ** 47) / 2 ** 47, after };
}

export async function allReach(log, ids, status) {
  for (const id of ids) await until(async () => (await log.statusOf(id)) === status, 20);
}

async function latenessMs(log, id) {
  const events = await log.events(id);
  const of = (type) => events.find((event) => event.type === type);
  return Date.parse(of("task.completed").at) - Date.parse(of("wait.began").data.until);
}

const restartMs = (log, ids) =>
  medianOf(RESTARTS, async () => {
    const id = ids.pop();
    await log.down();
    return timeMs(async () => {
      await log.up();
      await log.send(id);
      await allReach(log, [id], "completed");
    });
  });

async function idleRows(log) {
  await sleep(QUIET_MS);
  const pids = Object.entries(log.pids());
  const before = pids.map(([, pid]) => cpuMs(pid));
  await sleep(QUIET_MS);
  return pids.flatMap(([name, pid], at) => [
    under(`${name} with ${count(MANY)} runs waiting`, residentMb(pid), 300, "MB"),
    under(`${name}, idle`, (100 * (cpuMs(pid) - before[at])) / QUIET_MS, 2, "% of a core"),
  ]);
}

async function timerRows(log) {
  const late = [];
  for (const id of named("timer", TIMERS)) {
    await log.start("timer", [id]);
    await allReach(log, [id], "completed");
    late.push(await latenessMs(log, id));
  }
  return [under(`a timer on an idle system: the latest of ${TIMERS}`, Math.max(...late), 1000, "ms")];
}

/** `leadMs` is enough to begin them all, and to start the process again. */
async function momentRows(log, leadMs) {
  const ids = named("due", FEW);
  const momentMs = Date.now() + leadMs;
  await log.seed("hour", ids, stillClock(momentMs - HOUR_MS));
  await sleep(momentMs - Date.now());
  const pids = Object.entries(log.pids());
  const before = pids.map(([, pid]) => cpuMs(pid));
  await allReach(log, ids, "completed");
  const work = pids.map(([name, pid], at) => ({
    measure: `${name}'s processor time for each of them`,
    value: (cpuMs(pid) - before[at]) / FEW,
    unit: "ms",
  }));
  const late = [];
  for (const id of ids) late.push(await latenessMs(log, id));
  return [
    atMost(`of ${count(FEW)} due at one moment, all woken: early`, late.filter((ms) => ms < 0).length, 0, "runs"),
    { measure: "the last of them is late by", value: Math.max(...late) / 1000, unit: "s" },
    ...work,
  ];
}

async function parentRows(log) {
  const ids = named("parent", PARENTS);
  const ms = await timeMs(async () => {
    await log.start("parent", ids);
    await allReach(log, ids, "completed");
  });
  return [{ measure: `${count(PARENTS)} parents with a child each drain in`, value: ms / 1000, unit: "s" }];
}

export async function measureWaiting(label, log) {
  const few = named("few", FEW);
  const seedMs = await timeMs(() => log.seed("parcel", few));
  const fewMs = await restartMs(log, few);
  await log.seed("parcel", named("many", MANY - FEW + 2 * RESTARTS));
  const manyMs = await restartMs(log, few);
  await log.afterRestarts?.();
  const rows = [
    { measure: `a restart with ${count(FEW)} runs waiting`, value: fewMs, unit: "ms" },
    atMost(`a restart with ${count(MANY)}, against that`, manyMs / fewMs, 2),
    ...(await momentRows(log, 2 * (seedMs + manyMs) + 5000)),
    ...(await parentRows(log)),
    ...(await idleRows(log)),
    ...(await timerRows(log)),
  ];
  return rows.map((row) => ({ ...row, measure: `${label}: ${row.measure}` }));
}
