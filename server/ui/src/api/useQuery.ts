import { useCallback, useEffect, useState } from "react";

export interface Query<T> {
  data?: T;
  error?: unknown;
  reload: () => void;
}

/** Runs load, which must come from useCallback, whenever it changes, and again every so many milliseconds if asked to. */
export function useQuery<T>(load: () => Promise<T>, every?: number): Query<T> {
  const [outcome, setOutcome] = useState<{ of: typeof load; data?: T; error?: unknown }>();
  const [round, setRound] = useState(0);
  const reload = useCallback(() => setRound((count) => count + 1), []);
  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    const settle = (result: { data: T } | { error: unknown }) => {
      if (!wanted) return;
      setOutcome({ of: load, ...result });
      if (every) timer = window.setTimeout(reload, every);
    };
    load().then(
      (data) => settle({ data }),
      (error: unknown) => settle({ error }),
    );
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [load, round, every, reload]);
  return outcome?.of === load ? { data: outcome.data, error: outcome.error, reload } : { reload };
}
