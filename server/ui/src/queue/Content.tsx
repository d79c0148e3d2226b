import { Download } from "lucide-react";
import { useCallback, useState } from "react";
import { useQuery } from "../api/useQuery";
import { Button } from "../kit/Button";
import { Failure } from "../kit/Failure";
import { download } from "../kit/files";
import { size as sizeOf } from "../kit/format";
import { attempt } from "../kit/notices";
import { Tabs } from "../kit/Tabs";
import { asHex, asJson, asText, likelyView, type View, views } from "./views";

export type ReadContent = () => Promise<ReadableStream<Uint8Array<ArrayBuffer>> | null>;

const bytesShown = 128 * 1024;

/** Reads no more than is shown, since content has no limit. */
async function beginningOf(read: ReadContent): Promise<Uint8Array> {
  const reader = (await read())?.getReader();
  const bytes = new Uint8Array(bytesShown);
  let length = 0;
  while (reader && length < bytesShown) {
    const { value } = await reader.read();
    if (!value) break;
    const piece = value.subarray(0, bytesShown - length);
    bytes.set(piece, length);
    length += piece.length;
  }
  await reader?.cancel();
  return bytes.subarray(0, length);
}

/** Shows content as text, JSON or hex, and never as what its type claims to be. Give it a key for each FlowFile. */
export function Content({ name, size, read }: { name: string; size: number; read: ReadContent }) {
  const [source] = useState(() => read);
  const { data: bytes, error } = useQuery(useCallback(() => beginningOf(source), [source]));
  const [chosen, setChosen] = useState<View>();
  const view = chosen ?? (bytes ? likelyView(bytes) : "Text");
  const save = async () => download(await new Response(await read()).blob(), name);
  return (
    <div className="stack tight content">
      <div className="row">
        <Tabs tabs={views} current={view} onChange={setChosen} />
        <span className="spacer muted number">{size > bytesShown ? `First ${sizeOf(bytesShown)} of ${sizeOf(size)}` : sizeOf(size)}</span>
        <Button tone="quiet" icon={Download} title="Download" onClick={() => attempt(save)} />
      </div>
      <Failure error={error} />
      {bytes && (
        <pre className={view === "Hex" ? undefined : "wrapped"} tabIndex={0} aria-label="Content">
          {{ Text: asText, JSON: asJson, Hex: asHex }[view](bytes)}
        </pre>
      )}
    </div>
  );
}
