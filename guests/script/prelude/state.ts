// A component's state, as NiFi's one map. Changes commit with the session.

import { call, entriesOf, newDictionary, type Dictionary } from "./fields";
import { asText, HostError } from "./host";

/** There is one store, so NiFi's scope arguments are accepted and mean the same. */
export const Scope = Object.freeze({ LOCAL: "LOCAL", CLUSTER: "CLUSTER" });

/** Reads and writes single keys, at a cost that does not grow with the state. */
export const state = {
  get(key: string): string | null {
    try {
      return call("state.get", asText(key)).text();
    } catch (error) {
      if (error instanceof HostError && error.code === "not found") {
        return null;
      }
      throw error;
    }
  },
  set(key: string, value: unknown): void {
    if (value === null || value === undefined) {
      state.delete(key);
    } else {
      call("state.set", asText(key), asText(value));
    }
  },
  delete(key: string): void {
    call("state.delete", asText(key));
  },
  toMap(): Dictionary {
    const all = newDictionary();
    for (let page = call("state.list", "", 1000), key = ""; page.more(); page = call("state.list", key + "\0", 1000)) {
      while (page.more()) {
        key = page.text();
        all[key] = page.text();
      }
    }
    return all;
  },
};

interface StateMap {
  get(key: string): string | null;
  toMap(): Dictionary;
}

export const stateManager = {
  getState(): StateMap {
    const snapshot = new Map(Object.entries(state.toMap()));
    return {
      get: (key) => snapshot.get(key) ?? null,
      toMap: () => Object.assign(newDictionary(), Object.fromEntries(snapshot)),
    };
  },
  setState(entries: object): void {
    const wanted = new Map(entriesOf(entries));
    for (const key of Object.keys(state.toMap())) {
      if (!wanted.has(key)) {
        state.delete(key);
      }
    }
    wanted.forEach((value, key) => {
      state.set(key, value);
    });
  },
  replace(old: StateMap, entries: object): boolean {
    const unchanged = JSON.stringify(old.toMap()) === JSON.stringify(state.toMap());
    if (unchanged) {
      stateManager.setState(entries);
    }
    return unchanged;
  },
  clear(): void {
    stateManager.setState({});
  },
};
