import createClient from "openapi-fetch";
import type { paths, ProblemDetails } from "./schema";

/** The API of the server that served the page, typed from its OpenAPI description. */
export const api = createClient<paths>({ baseUrl: new URL(".", location.href).href });

api.use({
  // A browser resolves these two in a path however they are escaped, and would ask for something else.
  onRequest({ params }) {
    const dots = Object.values(params.path ?? {}).find((segment) => segment === "." || segment === "..");
    if (dots) throw new Error(`A browser cannot ask for something named "${dots}". Use the weir command for it.`);
  },
});

/** A refusal by the server. */
export class Refusal extends Error {
  readonly problem: ProblemDetails;

  constructor(problem: ProblemDetails) {
    super(problem.detail);
    this.problem = problem;
  }
}

export function isRefusal(error: unknown, status: number): error is Refusal {
  return error instanceof Refusal && error.problem.status === status;
}

/** Gives the body of an answer, or throws its refusal. */
export async function answer<T>(request: Promise<{ data?: T; error?: ProblemDetails | string; response: Response }>): Promise<T> {
  const { data, error, response } = await request;
  if (response.ok) return data as T;
  if (typeof error === "object") throw new Refusal(error);
  throw new Error(`Something between here and the server answered with status ${response.status}.`);
}

/** The options of a request whose body is sent as it is. */
export function raw(body: Blob | string, type: string) {
  return { body, bodySerializer: () => body, headers: { "Content-Type": type } };
}
