import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Query } from "../api/useQuery";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Failure } from "../kit/Failure";
import { attempt, confirm } from "../kit/notices";
import { type Column, Table } from "../kit/Table";

interface Props<T, Form> {
  noun: string;
  explanation: string;
  list: Query<T[]>;
  columns: Column<T>[];
  keyOf: (row: T) => string;
  nameOf: (row: T) => string;
  /** The form of a new one, as it starts and as it is shown. */
  blank: Form;
  form: (values: Form, set: (changes: Partial<Form>) => void) => ReactNode;
  add: (values: Form) => Promise<unknown>;
  remove: (row: T) => Promise<unknown>;
  /** What follows from removing one. */
  consequence: string;
}

/** A list that an admin adds to and removes from. */
export function Collection<T, Form>({
  noun,
  explanation,
  list,
  columns,
  keyOf,
  nameOf,
  blank,
  form,
  add,
  remove,
  consequence,
}: Props<T, Form>) {
  const [adding, setAdding] = useState<{ values: Form; error?: unknown }>();
  const submit = (values: Form) =>
    add(values).then(
      () => {
        setAdding(undefined);
        list.reload();
      },
      (error: unknown) => setAdding({ values, error }),
    );
  const ask = async (row: T) => {
    if (await confirm({ title: `Remove ${nameOf(row)}?`, body: consequence, label: "Remove", danger: true })) await remove(row);
    list.reload();
  };
  const removal: Column<T> = {
    title: "",
    number: true,
    cell: (row) => <Button tone="quiet" icon={Trash2} title={`Remove ${nameOf(row)}`} onClick={() => attempt(() => ask(row))} />,
  };
  return (
    <>
      <div className="row">
        <p className="muted spacer">{explanation}</p>
        <Button tone="primary" icon={Plus} disabled={!list.data} onClick={() => setAdding({ values: blank })}>
          New {noun}
        </Button>
      </div>
      <Failure error={list.error} />
      <Table label={`${noun}s`} rows={list.data} keyOf={keyOf} columns={[...columns, removal]} empty={`There are no ${noun}s.`} />
      {adding && (
        <Dialog
          title={`New ${noun}`}
          onClose={() => setAdding(undefined)}
          action={{ label: "Create", run: () => void submit(adding.values) }}
        >
          {form(adding.values, (changes) => setAdding({ values: { ...adding.values, ...changes } }))}
          <Failure error={adding.error} />
        </Dialog>
      )}
    </>
  );
}
