import { send } from "../api/upload";
import type { Explanation } from "../conversions/requests";
import type { Opener } from "../work/Uploads";
import { useLoneProfile } from "./ProfileDialog";

/** A table of times that is dropped without its model. */
export default {
  accepts: async ({ path }) => /\.[ct]sv$/i.test(path),
  async send(uploads, watcher) {
    const explanation = await send<Explanation>("/profiles/conversions", uploads, watcher);
    useLoneProfile.setState({ name: uploads[0].path, explanation }, true);
    return null;
  },
} satisfies Opener;
