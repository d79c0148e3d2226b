import { useCallback, useState } from "react";
import { answer, api } from "../api/client";
import type { DraftGroup, FlowFile } from "../api/schema";
import { useQuery } from "../api/useQuery";
import { useDraft } from "../draft/store";
import { Failure } from "../kit/Failure";
import { useLive } from "../live/store";

const filesOffered = 20;

interface Props {
  group: DraftGroup;
  component: string;
  property: string;
}

/** Shows what a property gives for one of the FlowFiles that wait for its processor. */
export function ExpressionPreview(props: Props) {
  const [shown, setShown] = useState(false);
  return (
    <details className="preview" onToggle={(event) => setShown(event.currentTarget.open)}>
      <summary>Preview</summary>
      {shown && <Result {...props} />}
    </details>
  );
}

async function waitingIn(connections: string[]): Promise<FlowFile[]> {
  const pages = connections.map((connection) => {
    const params = { path: { ...useDraft.getState().path, connection }, query: { max: filesOffered } };
    return answer(api.GET("/api/v1/tenants/{tenant}/flows/{flow}/connections/{connection}/queue", { params }));
  });
  return (await Promise.all(pages)).flatMap((page) => page.flowFiles);
}

function Result({ group, component, property }: Props) {
  const [inputs] = useState(() =>
    (group.connections ?? []).flatMap(({ id, to }) => (to === component && useLive.getState().connections.has(id) ? [id] : [])),
  );
  const files = useQuery(useCallback(() => waitingIn(inputs), [inputs])).data;
  const [index, setIndex] = useState(0);
  const flowFile = files?.[index];
  // A review follows each pause in typing, so this does not ask on every key.
  const review = useDraft((state) => state.review);
  const outcome = useQuery(
    useCallback(async () => {
      const { path, flow } = useDraft.getState();
      const body = { flow, component, property, flowFile };
      return { review, ...(await answer(api.POST("/api/v1/tenants/{tenant}/flows/{flow}/draft/preview", { params: { path }, body }))) };
    }, [component, property, flowFile, review]),
  );
  return (
    <div className="stack tight">
      {files?.length === 0 && (
        <p className="muted">No FlowFile waits for it, so attributes are empty. Stop the processor to let some gather.</p>
      )}
      {flowFile && (
        <select aria-label="FlowFile to preview" value={index} onChange={({ target }) => setIndex(target.selectedIndex)}>
          {files.map((file, at) => (
            <option key={file.uuid} value={at}>
              {file.attributes.filename ?? file.uuid}
            </option>
          ))}
        </select>
      )}
      <Failure error={outcome.error} />
      {!outcome.error && <output className="note accent mono">{outcome.data ? outcome.data.result || "Empty text" : "…"}</output>}
    </div>
  );
}
