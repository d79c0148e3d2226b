import { type ReactNode, useId } from "react";
import { sentence } from "./format";

export interface Fault {
  message: string;
  warning?: boolean;
}

interface Props {
  label: string;
  required?: boolean;
  help?: string;
  faults?: Fault[];
  /** Small buttons beside the label. */
  tools?: ReactNode;
  /** Makes the control, which takes the id. */
  children: (id: string) => ReactNode;
}

export function Field({ label, required, help, faults, tools, children }: Props) {
  const id = useId();
  return (
    <div className="field">
      <div className="row">
        <label htmlFor={id}>{label}</label>
        {required && <span className="muted help">required</span>}
        {tools}
      </div>
      {children(id)}
      {faults?.map((fault, index) => (
        <p key={index} className={fault.warning ? "fault warn" : "fault bad"} role="alert">
          {sentence(fault.message)}
        </p>
      ))}
      {help && (
        <p className="help">
          <Prose text={help} />
        </p>
      )}
    </div>
  );
}

interface ValueProps extends Omit<Props, "children"> {
  value: string | undefined;
  /** Gets undefined for no text. */
  onChange: (value: string | undefined) => void;
}

export function TextField({ value, onChange, placeholder, lines, ...field }: ValueProps & { placeholder?: string; lines?: boolean }) {
  const Control = lines ? "textarea" : "input";
  return (
    <Field {...field}>
      {(id) => (
        <Control
          id={id}
          required={field.required}
          value={value ?? ""}
          placeholder={placeholder}
          spellCheck={false}
          onChange={(event) => onChange(event.target.value || undefined)}
        />
      )}
    </Field>
  );
}

/** The choices map values to what people read. A value that is none of them stays on offer. */
export function Select({
  id,
  label,
  value = "",
  choices,
  onChange,
}: {
  id?: string;
  label?: string;
  value?: string;
  choices: [string, string][];
  onChange: ValueProps["onChange"];
}) {
  const chosen = choices.find(([choice]) => choice === value) ?? choices.find(([choice]) => choice.toLowerCase() === value.toLowerCase());
  return (
    <select id={id} aria-label={label} value={chosen?.[0] ?? value} onChange={(event) => onChange(event.target.value || undefined)}>
      {[...choices, ...(chosen ? [] : [[value, value]])].map(([choice, text]) => (
        <option key={choice} value={choice}>
          {text}
        </option>
      ))}
    </select>
  );
}

interface ChoiceProps<T> extends Omit<ValueProps, "onChange"> {
  choices: [T, string][];
  onChange: (value: T | undefined) => void;
}

export function SelectField<T extends string>({ value, onChange, choices, ...field }: ChoiceProps<T>) {
  const choose = (chosen: string | undefined) => onChange(choices.find(([name]) => name && name === chosen)?.[0]);
  return <Field {...field}>{(id) => <Select id={id} value={value} choices={choices} onChange={choose} />}</Field>;
}

export function Checkbox({ checked, onChange, children }: { checked: boolean; onChange: (checked: boolean) => void; children: ReactNode }) {
  return (
    <label className="row">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      {children}
    </label>
  );
}

/** Shows what stands between backticks as code, and all of it as text. */
export function Prose({ text }: { text: string }) {
  return text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}
