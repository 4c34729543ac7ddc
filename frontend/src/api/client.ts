import createClient from "openapi-fetch";
import type { paths } from "../wire/schema.generated";
import type { Schemas } from "../wire/schemas";
import { fetchWhole } from "./connection";

export type { Schemas };
export type GraphInfo = Schemas["GraphInfo"];
export type RunInfo = Schemas["RunInfo"];

export const api = createClient<paths>({ fetch: fetchWhole });

/** A refusal by the server, from its problem document. */
export class Problem extends Error {
  readonly line?: number | null;

  constructor(
    readonly status: number,
    body: unknown,
  ) {
    const { detail, title, line } = (body ?? {}) as Partial<Schemas["Problem"]>;
    super(detail || title || `The server answered with status ${status}.`);
    this.line = line;
  }
}

export interface Reply<T> {
  data?: T;
  error?: unknown;
  response: Response;
}

/** The data of a reply. Throws a `Problem` if the server refused. */
export async function dataOf<T>(reply: Promise<Reply<T>>): Promise<T> {
  const { data, error, response } = await reply;
  if (!response.ok) throw new Problem(response.status, error);
  return data as T;
}

export function withId(id: string) {
  return { params: { path: { id } } };
}

/** The part of a request that sends plain text. */
export function asText(body: string) {
  return { body, headers: { "content-type": "text/plain" }, bodySerializer: () => body };
}
