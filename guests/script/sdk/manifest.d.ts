// Code generated from the package hostabi by hostabi/internal/bindgen. DO NOT EDIT.

// The parts of the manifest, with the keys that docs/abi.md describes.

export type Input = "required" | "allowed" | "forbidden";
export type Need = "files" | "sockets" | "http" | "listen";
export type Kind = "integer" | "count" | "positive" | "boolean" | "duration" | "size" | "regex" | "charset" | "directory" | "file" | "resource" | "log" | "host" | "address" | "brokers" | "port" | "database" | "url";
export type Scope = "environment" | "flowfile";

export interface Condition {
  property: string;
  values?: string[];
}

export interface Property {
  name: string;
  formerNames?: string[];
  description?: string;
  default?: string;
  required?: boolean;
  sensitive?: boolean;
  kind?: Kind;
  allowed?: string[];
  expressions?: Scope;
  exposed?: boolean;
  service?: string;
  when?: Condition[];
  kindWhen?: Condition[];
  nifiDefault?: string;
  extension?: boolean;
}

export interface Dynamic {
  description?: string;
  kind?: Kind;
  expressions?: Scope;
  exposed?: boolean;
  routes?: boolean;
  routesWhen?: Condition[];
}

export interface Relationship {
  name: string;
  description?: string;
  when?: Condition[];
}

export interface Attribute {
  name: string;
  description?: string;
}

export interface Descriptor {
  type: string;
  formerTypes?: string[];
  summary?: string;
  provides?: string[];
  input?: Input;
  properties?: Property[];
  dynamic?: Dynamic;
  relationships?: Relationship[];
  writes?: Attribute[];
  needs?: Need[];
  requiredKeys?: string[];
  period?: string;
  serial?: boolean;
  generator?: boolean;
  anyDestination?: boolean;
  anyDestinationWhen?: Condition[];
  numbered?: string;
  triggerAtStart?: boolean;
}
