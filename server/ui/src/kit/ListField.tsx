import { useState } from "react";
import { TextField } from "./Field";

const entriesOf = (text: string) => text.split("\n").flatMap((line) => line.trim() || []);

interface Props {
  label: string;
  help?: string;
  placeholder?: string;
  value: string[];
  onChange: (value: string[]) => void;
}

/** Edits a list as text, with an entry on each line. */
export function ListField({ value, onChange, ...field }: Props) {
  // The list cannot hold the empty line that is about to be filled.
  const [typed, setTyped] = useState("");
  const text = entriesOf(typed).join("\n") === value.join("\n") ? typed : value.join("\n");
  const type = (next = "") => {
    setTyped(next);
    onChange(entriesOf(next));
  };
  return <TextField lines value={text} onChange={type} {...field} />;
}
