import { useState } from "react";
import { answer, api, isRefusal, raw } from "../api/client";
import { Dialog } from "../kit/Dialog";
import { Failure } from "../kit/Failure";
import { TextField } from "../kit/Field";
import { nameFrom } from "../kit/files";
import { size } from "../kit/format";
import { go } from "../shell/place";
import { shortDigest } from "./parts";

const modulePath = "/api/v1/tenants/{tenant}/modules/{module}";

/** A version that running flows would pick up is only staged, so that it can be rehearsed first. */
async function upload(path: { tenant: string; module: string }, file: File, signature?: string): Promise<string> {
  const existing = await answer(api.GET(modulePath, { params: { path } })).catch((error: unknown) => {
    if (!isRefusal(error, 404)) throw error;
  });
  const params = { path, query: { stage: Boolean(existing?.following.length) }, header: { "Weir-Signature": signature?.trim() } };
  return (await answer(api.PUT(modulePath, { params, ...raw(file, "application/wasm") }))).digest;
}

export function UploadDialog({ tenant, file, module, onClose }: { tenant: string; file: File; module?: string; onClose: () => void }) {
  const [name, setName] = useState<string | undefined>(module ?? nameFrom(file));
  const [signature, setSignature] = useState<string>();
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>();
  const run = () => {
    setBusy(true);
    upload({ tenant, module: name ?? "" }, file, signature)
      .then((digest) => {
        go(tenant, "modules", name ?? "", shortDigest(digest));
        onClose();
      }, setError)
      .finally(() => setBusy(false));
  };
  return (
    <Dialog
      title={`Upload ${file.name}, ${size(file.size)}`}
      onClose={onClose}
      action={{ label: busy ? "Compiling…" : "Upload", disabled: busy, run }}
    >
      <TextField
        label="Name"
        required
        help="If flows use this name, the version is staged, and runs only once you swap it in."
        value={name}
        onChange={setName}
      />
      <TextField
        label="Signature"
        help="Only if the tenant has signing keys: what `weir key sign` wrote."
        value={signature}
        onChange={setSignature}
      />
      <Failure error={error} />
    </Dialog>
  );
}
