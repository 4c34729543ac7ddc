/** Ties the chosen profile to the address. It is stored with the run, so that a link carries it. */

import { useEffect } from "react";
import { api, dataOf } from "../api/client";
import { send } from "../api/upload";
import { useViewer } from "../state/viewer";
import { attempt } from "../ui/Alerts";
import type { Tool } from "../viewer/parts";
import { useOpened } from "../work/opened";
import type { Profile } from "./requests";
import { useConversions } from "./state";

/** By profile, its id in the address: a digest, a slash and the file's name. */
const ids = new WeakMap<Profile, string>();

async function store(item: string, profile: Profile): Promise<void> {
  const upload = { file: profile.content, path: profile.name };
  const { digest } = await send<{ digest: string }>(`/profiles?of=${item}`, [upload], {});
  ids.set(profile, `${digest}/${profile.name}`);
  if (useConversions.getState().profile === profile)
    useViewer.setState({ profile: ids.get(profile) });
}

async function load(item: string, id: string): Promise<void> {
  const [digest, ...name] = id.split("/");
  const params = { path: { digest }, query: { of: item } };
  const content = await dataOf(api.GET("/api/v1/profiles/{digest}", { params, parseAs: "blob" }));
  const profile = { name: name.join("/"), content, pickedAt: performance.now() };
  ids.set(profile, id);
  if (useViewer.getState().profile === id) useConversions.setState({ profile });
}

function StoredProfile() {
  const item = useOpened(({ run, graph }) => (run ?? graph)?.id);
  const wanted = useViewer((state) => state.profile);
  useEffect(() => {
    const { profile } = useConversions.getState();
    if (!item || wanted === (profile && ids.get(profile))) return;
    if (wanted === null) useConversions.setState({ profile: null });
    else void attempt(() => load(item, wanted));
  }, [item, wanted]);
  useEffect(
    () =>
      useConversions.subscribe(({ profile }, old) => {
        if (!item || profile === old.profile) return;
        if (!profile) useViewer.setState({ profile: null });
        else if (!ids.has(profile)) void attempt(() => store(item, profile));
      }),
    [item],
  );
  return null;
}

export default { bar: "header", order: 99, Content: StoredProfile } satisfies Tool;
