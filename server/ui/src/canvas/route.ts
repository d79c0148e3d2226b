import type { Rect, XYPosition } from "@xyflow/react";

/** The distance between the tags of connections that run side by side. */
const laneGap = { x: 150, y: 58 };
const loopReach = 95;

function centre(box: Rect): XYPosition {
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/** Gives the point where a line from a box's centre toward a place leaves the box. */
function exit(box: Rect, toward: XYPosition): XYPosition {
  const from = centre(box);
  const [dx, dy] = [toward.x - from.x, toward.y - from.y];
  const share = Math.min(box.width / 2 / Math.abs(dx), box.height / 2 / Math.abs(dy), 1);
  return { x: from.x + dx * share, y: from.y + dy * share };
}

const point = ({ x, y }: XYPosition) => `${x.toFixed(1)},${y.toFixed(1)}`;

/** Gives the path of a connection between two boxes, and the place of its tag. */
export function route(from: Rect, to: Rect, lane: number): { path: string; tag: XYPosition } {
  const [a, b] = [exit(from, centre(to)), exit(to, centre(from))];
  const length = Math.hypot(b.x - a.x, b.y - a.y) || 1;
  const aside = { x: ((a.y - b.y) / length) * lane * laneGap.x, y: ((b.x - a.x) / length) * lane * laneGap.y };
  const tag = { x: (a.x + b.x) / 2 + aside.x, y: (a.y + b.y) / 2 + aside.y };
  const [start, end] = [exit(from, tag), exit(to, tag)];
  const control = { x: 2 * tag.x - (start.x + end.x) / 2, y: 2 * tag.y - (start.y + end.y) / 2 };
  return { path: `M${point(start)} Q${point(control)} ${point(end)}`, tag };
}

/** The same for a connection from a box to itself. Such loops alternate between its sides. */
export function loop(box: Rect, lane: number): { path: string; tag: XYPosition } {
  const side = lane % 2 ? -1 : 1;
  const middle = centre(box);
  const edge = middle.x + (side * box.width) / 2;
  const reach = side * (loopReach + Math.floor(lane / 2) * laneGap.x);
  const at = (out: number, down: number) => point({ x: edge + out, y: middle.y + down });
  const spread = box.height / 3;
  return {
    path: `M${at(0, -spread)} C${at(reach * 1.33, -spread * 2.4)} ${at(reach * 1.33, spread * 2.4)} ${at(0, spread)}`,
    tag: { x: edge + reach, y: middle.y },
  };
}
