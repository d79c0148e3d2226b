import { Refusal } from "../api/client";
import type { Problem } from "../api/schema";
import { Prose } from "./Field";
import { sentence } from "./format";

export function Failure({ error }: { error: unknown }) {
  if (!error) return null;
  return (
    <div className="stack tight spacer" role="alert">
      <p className="note bad">{error instanceof Error ? sentence(error.message) : "Something went wrong."}</p>
      {error instanceof Refusal && <Problems problems={error.problem.problems ?? []} />}
    </div>
  );
}

export function Problems({ problems }: { problems: Problem[] }) {
  return problems.map((problem, index) => (
    <p key={index} className={problem.warning ? "note warn" : "note bad"}>
      {problem.component && <strong>{problem.component}: </strong>}
      <Prose text={problem.component ? problem.message : sentence(problem.message)} />
    </p>
  ));
}
