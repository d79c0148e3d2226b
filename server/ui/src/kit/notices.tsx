import { CircleCheck, X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { create } from "zustand";
import { isRefusal } from "../api/client";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { Failure } from "./Failure";
import { sentence } from "./format";

interface Question {
  title: string;
  body: ReactNode;
  /** The button that agrees. */
  label: string;
  danger?: boolean;
}

interface State {
  toast?: { message?: string; error?: unknown };
  question?: Question & { settle: (agreed: boolean) => void };
}

const useNotices = create<State>(() => ({}));

/** Says briefly that something was done. */
export function notify(message: string): void {
  const toast = { message };
  useNotices.setState({ toast });
  setTimeout(() => useNotices.setState((state) => (state.toast === toast ? { toast: undefined } : state)), 3500);
}

/** Starts what a user asked for. Its failure stays on the screen until it is dismissed. */
export function attempt(work: () => Promise<unknown>): void {
  useNotices.setState({ toast: undefined });
  work().catch((error: unknown) => useNotices.setState({ toast: { error } }));
}

export function confirm(question: Question): Promise<boolean> {
  return new Promise((resolve) => {
    const settle = (agreed: boolean) => {
      useNotices.setState({ question: undefined });
      resolve(agreed);
    };
    useNotices.setState({ question: { ...question, settle } });
  });
}

/** Makes a request, and makes it again with force if the user accepts the loss that the server foresees. */
export async function askingToForce<T>(request: (force: boolean) => Promise<T>): Promise<T | undefined> {
  try {
    return await request(false);
  } catch (error) {
    if (!isRefusal(error, 409) || !error.message.includes("force")) throw error;
    const body = `${sentence(error.message.replace(/ with \?force=true.*/, ""))}.`;
    return (await confirm({ title: "Data would be lost", body, label: "Drop the data", danger: true })) ? request(true) : undefined;
  }
}

export function Notices() {
  const { toast, question } = useNotices();
  const layer = useRef<HTMLDivElement>(null);
  // Only a popover shows above an open dialog.
  useEffect(() => layer.current?.showPopover(), [toast]);
  return (
    <>
      {toast && (
        <div ref={layer} className="toasts" popover="manual" role="status">
          <div className="card row">
            {toast.message ? (
              <p className="row spacer done">
                <CircleCheck size={16} color="var(--good)" /> {toast.message}
              </p>
            ) : (
              <Failure error={toast.error} />
            )}
            <Button tone="quiet" icon={X} title="Dismiss" onClick={() => useNotices.setState({ toast: undefined })} />
          </div>
        </div>
      )}
      {question && (
        <Dialog title={question.title} onClose={() => question.settle(false)} action={{ ...question, run: () => question.settle(true) }}>
          <div className="stack tight">{question.body}</div>
        </Dialog>
      )}
    </>
  );
}
