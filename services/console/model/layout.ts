import { Graph, layout } from "@dagrejs/dagre";
import type { RunState, Task } from "../../../packages/core/index.ts";
import { hasRow, rowOf } from "./folding.ts";
import { tasksWithin } from "./scope.ts";

export const NODE = { width: 232, height: 62 } as const;
/** Past this a graph can be neither read nor laid out quickly. The timeline lists every task. */
export const MAX_GRAPH_TASKS = 400;
const MAX_ABREAST = 6;
const LOOP_REACH = 30;
const LOOP_RADIUS = 16;
const LOOP_LABEL_ROOM = 160;

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Link {
  readonly from: string;
  readonly to: string;
  readonly kind: "needs" | "delegates" | "takesBack";
}

export interface Shape {
  readonly tasks: readonly string[];
  readonly links: readonly Link[];
}

export interface Layout {
  readonly isSideways: boolean;
  /** With room for the loops of rework on either side. */
  readonly bounds: Point & { readonly width: number; readonly height: number };
  /** Of each task, in reading order. */
  readonly centres: ReadonlyMap<string, Point>;
  readonly links: readonly (Link & { readonly path: string })[];
}

/** Its needs, less those that another of them already leads to. The verifier needs every step, and gets one line. */
function directNeeds(task: Task): Task[] {
  if (task.needs.length < 2) return [...task.needs];
  const implied = new Set(task.needs.flatMap((need) => need.needs));
  for (const need of implied) for (const earlier of need.needs) implied.add(earlier);
  return task.needs.filter((need) => !implied.has(need));
}

/** `rowCount` also counts the tasks that did not fit. */
export function shapeOf(state: RunState, within: string | undefined): Shape & { readonly rowCount: number } {
  const rows = tasksWithin(state, within).filter((task) => (task.plan || task.takesBack) && hasRow(task, within));
  const tasks = rows.slice(0, MAX_GRAPH_TASKS);
  const drawn = new Set(tasks);
  const linksTo = (task: Task): Link[] => {
    if (task.takesBack) return [{ from: task.takesBack.task.id, to: task.id, kind: "takesBack" }];
    // The needs of an item are drawn once, at its list.
    const needed = task.step.item ? [] : directNeeds(task).map((need) => rowOf(need, within));
    const needs = [...new Set(needed)].filter((need) => drawn.has(need));
    const links = needs.map((need): Link => ({ from: need.id, to: task.id, kind: "needs" }));
    const { parent } = task;
    return parent && drawn.has(parent) && (needs.length === 0 || task.isDelegated)
      ? [{ from: parent.id, to: task.id, kind: "delegates" }, ...links]
      : links;
  };
  return { tasks: tasks.map(({ id }) => id), links: tasks.flatMap(linksTo), rowCount: rows.length };
}

const flip = ({ x, y }: Point, isSideways: boolean): Point => (isSideways ? { x: y, y: x } : { x, y });

/** The geometry below is written for a graph that runs downwards. This turns it for one that runs sideways. */
function frame(isSideways: boolean): { readonly half: Point; readonly at: (x: number, y: number) => string } {
  return {
    half: flip({ x: NODE.width / 2, y: NODE.height / 2 }, isSideways),
    at: (x, y) => (isSideways ? `${y} ${x}` : `${x} ${y}`),
  };
}

function curveThrough(points: readonly Point[], isSideways: boolean): string {
  const { at } = frame(isSideways);
  const segments = points.map((to, index) => {
    const from = points[index - 1];
    if (!from) return `M${at(to.x, to.y)}`;
    const middle = (from.y + to.y) / 2;
    return `C${at(from.x, middle)} ${at(to.x, middle)} ${at(to.x, to.y)}`;
  });
  return segments.join(" ");
}

function isWide({ tasks, links }: Shape): boolean {
  const fanOut = new Map<string, number>();
  for (const { from } of links) fanOut.set(from, (fanOut.get(from) ?? 0) + 1);
  const roots = tasks.length - new Set(links.map(({ to }) => to)).size;
  return Math.max(roots, ...fanOut.values()) > MAX_ABREAST;
}

export function layOut(shape: Shape): Layout {
  const isSideways = isWide(shape);
  const { half } = frame(isSideways);
  // Numbers stand for the ids: dagre keeps its nodes in plain objects, and a step may be called "constructor".
  const keys = new Map(shape.tasks.map((id, index) => [id, `n${index}`]));
  const key = (id: string): string => keys.get(id) ?? "";
  const graph = new Graph();
  graph.setGraph({ nodesep: isSideways ? 18 : 32, ranksep: isSideways ? 90 : 42, ranker: "tight-tree" });
  for (const id of shape.tasks) graph.setNode(key(id), { width: half.x * 2, height: half.y * 2 });
  for (const { from, to } of shape.links) graph.setEdge(key(from), key(to), {});
  // Tasks that stand abreast keep the order of their plan, and do not swap places as the run grows.
  layout(graph, { disableOptimalOrderHeuristic: true });

  const centre = (id: string): Point => graph.node(key(id));
  const links = shape.links.map((link) => {
    const from = centre(link.from);
    const to = centre(link.to);
    // Every other bend of dagre's lies level with a rank, in the gap that it kept free there.
    const bends: Point[] = graph.edge(key(link.from), key(link.to)).points.slice(1, -1);
    const gaps = bends
      .filter((_, index) => index % 2 === 1)
      .flatMap(({ x, y }) => [y - half.y, y + half.y].map((edge) => ({ x, y: edge })));
    const ends = [{ x: from.x, y: from.y + half.y }, ...gaps, { x: to.x, y: to.y - half.y - 2 }];
    return { ...link, path: curveThrough(ends, isSideways) };
  });
  const inOrder = shape.tasks.toSorted((a, b) => centre(a).y - centre(b).y || centre(a).x - centre(b).x);
  const corner = flip({ x: -LOOP_LABEL_ROOM / 2, y: 0 }, isSideways);
  const size = flip({ x: graph.graph().width + LOOP_LABEL_ROOM, y: graph.graph().height }, isSideways);
  const bounds = { ...corner, width: size.x, height: size.y };
  return { isSideways, bounds, links, centres: new Map(inOrder.map((id) => [id, flip(centre(id), isSideways)])) };
}

/** The line from a reviewer back to the task that it sent back. It goes round the tasks between, by the shorter way. */
export function loopBack(
  { centres, isSideways }: Layout,
  reviewer: Point,
  target: Point,
): { readonly path: string; readonly label: Point } {
  const { half, at } = frame(isSideways);
  const from = flip(reviewer, isSideways);
  const to = flip(target, isSideways);
  const between = [...centres.values()]
    .map((centre) => flip(centre, isSideways))
    .filter(({ y }) => y >= to.y && y <= from.y);
  const outermost = (side: number): number => Math.max(from.x * side, ...between.map(({ x }) => x * side));
  const detour = (side: number): number => 2 * outermost(side) - (from.x + to.x) * side;
  const side = detour(1) <= detour(-1) ? 1 : -1;
  // A longer loop swings wider, so that two loops to one task do not share a line.
  const reach = side * (outermost(side) + half.x + LOOP_REACH + Math.min((from.y - to.y) / 10, LOOP_REACH));
  const turn = reach - side * LOOP_RADIUS;
  const path = [
    `M${at(from.x + side * half.x, from.y)} L${at(turn, from.y)}`,
    `Q${at(reach, from.y)} ${at(reach, from.y - LOOP_RADIUS)} L${at(reach, to.y + LOOP_RADIUS)}`,
    `Q${at(reach, to.y)} ${at(turn, to.y)} L${at(to.x + side * (half.x + 2), to.y)}`,
  ];
  return { path: path.join(" "), label: flip({ x: reach, y: (from.y + to.y) / 2 }, isSideways) };
}
