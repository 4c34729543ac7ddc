import { download } from "../ui/download";
import { useOpened } from "../work/opened";
import { fetchConversions, type Subject } from "./requests";
import { useConversions } from "./state";

export async function saveConversions(subject: Subject, format: "json" | "csv"): Promise<void> {
  const { run, graph } = useOpened.getState();
  const stem = (run ?? graph)?.name.replace(/\.\w+$/, "");
  const reply = await fetchConversions(subject, useConversions.getState().profile, format);
  download(await reply.blob(), `${stem}-conversions.${format}`);
}
