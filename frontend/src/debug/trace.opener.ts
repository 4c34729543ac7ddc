import { uploadDumps } from "../api/upload";
import type { Opener } from "../work/Uploads";

const MAGIC = "PASSLENS-TRACE";

/** A trace file goes where dumps go. */
export default {
  accepts: async ({ file }) => (await file.slice(0, MAGIC.length).text()) === MAGIC,
  send: uploadDumps,
} satisfies Opener;
