import { Upload } from "lucide-react";
import { type DragEvent, type ReactNode, useRef, useState } from "react";
import { Button } from "./Button";
import { classes } from "./format";

/** A page that takes a dropped file. */
export function DropPage({ hint, onFile, children }: { hint: string; onFile?: (file: File) => void; children: ReactNode }) {
  const [over, setOver] = useState(false);
  const follow = (event: DragEvent) => {
    if (!onFile || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    setOver(event.type === "dragover");
    const file = event.dataTransfer.files[0];
    if (event.type === "drop" && file) onFile(file);
  };
  return (
    <main
      className={classes("page stack drop-zone", over && "over")}
      data-hint={hint}
      onDragOver={follow}
      onDragLeave={follow}
      onDrop={follow}
    >
      {children}
    </main>
  );
}

export function FileButton({ accept, onFile, children }: { accept?: string; onFile: (file: File) => void; children: ReactNode }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button icon={Upload} onClick={() => input.current?.click()}>
        {children}
      </Button>
      <input
        ref={input}
        type="file"
        hidden
        accept={accept}
        onChange={({ target }) => {
          if (target.files?.[0]) onFile(target.files[0]);
          target.value = "";
        }}
      />
    </>
  );
}

/** Saves data as a file. Its type is one that no browser shows or runs. */
export function download(data: BlobPart, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}

/** Turns a file's name into one that a flow or a module may have. */
export function nameFrom(file: File): string {
  return file.name
    .replace(/(\.(json|xml|ya?ml|gz|wasm))+$/i, "")
    .replace(/[^A-Za-z0-9_.-]+/g, "-")
    .replace(/^[_.-]+/, "")
    .slice(0, 60);
}
