/** The types of the REST API. `npm run types` generates them from docs/openapi.json. */

import type { components } from "./schema.generated";

export type Schemas = components["schemas"];
