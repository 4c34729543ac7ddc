/** The types of the REST API. `npm run types` generates them from docs/openapi.json. */

import type { components } from "./schema.generated";

export type Schemas = components["schemas"];

type DeepReadonly<T> = T extends object ? { readonly [K in keyof T]: DeepReadonly<T[K]> } : T;

/** A type of the API, read-only throughout: graphs and steps share their parts. */
export type Wire<Name extends keyof Schemas> = DeepReadonly<Schemas[Name]>;
