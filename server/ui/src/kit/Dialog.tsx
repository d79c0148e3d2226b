import { X } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef } from "react";
import { Button } from "./Button";
import { classes } from "./format";

interface Props {
  title: string;
  size?: "medium" | "large";
  onClose: () => void;
  /** Makes the dialog a form, with a button to submit it and one to cancel. */
  action?: { label: string; run: () => void; disabled?: boolean; danger?: boolean };
  children: ReactNode;
}

export function Dialog({ title, size, onClose, action, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => {
    dialog.current?.showModal();
    // A second Enter, meant for the dialog before, must not agree to a loss.
    dialog.current?.querySelector<HTMLElement>("input, select, textarea, [type=submit]:not(.danger)")?.focus();
  }, []);
  // React passes the events of a dialog on to the one that it was opened from.
  const own = (handle: () => void) => (event: React.SyntheticEvent) => {
    event.preventDefault();
    event.stopPropagation();
    handle();
  };
  return (
    <dialog ref={dialog} className={classes("nokey", size)} aria-labelledby={heading} onClose={own(onClose)}>
      <form className="stack" onSubmit={own(() => action?.run())}>
        <div className="row">
          <h2 id={heading} className="spacer clip">
            {title}
          </h2>
          <Button tone="quiet" icon={X} title="Close" onClick={onClose} />
        </div>
        {children}
        {action && (
          <div className="row end">
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" tone={action.danger ? "danger" : "primary"} disabled={action.disabled}>
              {action.label}
            </Button>
          </div>
        )}
      </form>
    </dialog>
  );
}
