import { Plus } from "lucide-react";
import { useState } from "react";
import { Button } from "./Button";

/** Asks for the name of something new. */
export function AddByName({ noun, taken, onAdd }: { noun: string; taken: string[]; onAdd: (name: string) => void }) {
  const [typed, setTyped] = useState("");
  const name = typed.trim();
  const usable = name !== "" && !taken.includes(name);
  const add = () => {
    if (!usable) return;
    onAdd(name);
    setTyped("");
  };
  return (
    <div className="row">
      <input
        aria-label={`Name of a new ${noun}`}
        placeholder={`Name of a new ${noun}`}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && add()}
      />
      <Button icon={Plus} disabled={!usable} title={taken.includes(name) ? "That name is taken" : undefined} onClick={add}>
        Add
      </Button>
    </div>
  );
}
