;; Joins QuickJS to the host ABI. It gives the prelude an object of native functions,
;; and passes each export on to that object's `enter`. prelude/host.ts has their types.
;; This is a Go template: the ABI's functions and the data are filled in by the build.
;;
;; A JavaScript value is an i64 with its tag in the upper half: 0 for an integer,
;; -1 for an object, -7 and -6 for strings, 3 for undefined and 6 for an exception.
(module
  (import "quickjs" "memory" (memory 1))
  (import "quickjs" "__indirect_function_table" (table 1 funcref))
  (import "quickjs" "malloc" (func $malloc (param i32) (result i32)))
  (import "quickjs" "free" (func $free (param i32)))
  (import "quickjs" "strlen" (func $strlen (param i32) (result i32)))
  (import "quickjs" "JS_NewRuntime" (func $newRuntime (result i32)))
  (import "quickjs" "JS_NewContext" (func $newContext (param i32) (result i32)))
  (import "quickjs" "JS_SetMaxStackSize" (func $setMaxStackSize (param i32 i32)))
  (import "quickjs" "JS_SetHostPromiseRejectionTracker" (func $trackRejections (param i32 i32 i32)))
  (import "quickjs" "JS_SetModuleLoaderFunc" (func $setModuleLoader (param i32 i32 i32 i32)))
  (import "quickjs" "JS_ExecutePendingJob" (func $runJob (param i32 i32) (result i32)))
  (import "quickjs" "JS_Eval" (func $eval (param i32 i32 i32 i32 i32) (result i64)))
  (import "quickjs" "JS_Call" (func $callFunction (param i32 i64 i64 i32 i32) (result i64)))
  (import "quickjs" "JS_GetGlobalObject" (func $globalObject (param i32) (result i64)))
  (import "quickjs" "JS_GetPropertyStr" (func $getProperty (param i32 i64 i32) (result i64)))
  (import "quickjs" "JS_SetPropertyStr" (func $setProperty (param i32 i64 i32 i64) (result i32)))
  (import "quickjs" "JS_NewObject" (func $newObject (param i32) (result i64)))
  (import "quickjs" "JS_NewCFunction2" (func $newFunction (param i32 i32 i32 i32 i32 i32) (result i64)))
  (import "quickjs" "JS_NewNumber" (func $newNumber (param i32 f64) (result i64)))
  (import "quickjs" "JS_NewStringLen" (func $newString (param i32 i32 i32) (result i64)))
  (import "quickjs" "JS_NewUint8ArrayCopy" (func $newBytes (param i32 i32 i32) (result i64)))
  (import "quickjs" "JS_ToInt64" (func $toInteger (param i32 i32 i64) (result i32)))
  (import "quickjs" "JS_ToCStringLen2" (func $toText (param i32 i32 i64 i32) (result i32)))
  (import "quickjs" "JS_FreeCString" (func $freeText (param i32 i32)))
  (import "quickjs" "JS_GetUint8Array" (func $toBytes (param i32 i32 i64) (result i32)))
  (import "quickjs" "JS_FreeValue" (func $freeValue (param i32 i64)))
  (import "wasi_snapshot_preview1" "fd_write" (func $print (param i32 i32 i32 i32) (result i32)))
{{- range .Imports}}
  (import "{{$.ImportModule}}" "{{.Name}}" (func $host.{{.Name}} {{.Signature}}))
{{- end}}

  (global $undefined i64 (i64.const 0x300000000))
  (global $exception i64 (i64.const 0x600000000))
  (global $runtime (mut i32) (i32.const 0))
  (global $context (mut i32) (i32.const 0))
  (global $natives (mut i64) (i64.const 0))
  ;; The address of $constants, once it is copied into memory.
  (global $text (mut i32) (i32.const 0))
  ;; Room for a native function's arguments: for each, a number or an address at
  ;; offset 0, a length at 8, and at 12 the address again if it must be freed.
  (global $slots (mut i32) (i32.const 0))
  ;; Room for an answer that is not needed.
  (global $unused (mut i32) (i32.const 0))

  (data $constants "{{.Constants}}")
  ;; SetPrelude, in prelude.go, puts the JavaScript here. It must be the last segment.
  (data $prelude "{{.Placeholder}}")
  (elem $callbacks func $native $rejected $loadModule)

  (func $allocate (param $size i32) (result i32)
    (local $address i32)
    (if (i32.eqz (local.tee $address (call $malloc (local.get $size)))) (then unreachable))
    (local.get $address))

  (func $constant (param $offset i32) (result i32)
    (i32.add (global.get $text) (local.get $offset)))

  ;; The prelude lets an exception out only when the instance cannot go on.
  (func $must (param $value i64) (result i64)
    (if (i64.eq (local.get $value) (global.get $exception)) (then unreachable))
    (local.get $value))

  (func $slot (param $index i32) (result i32)
    (i32.add (global.get $slots) (i32.shl (local.get $index) (i32.const 4))))
  (func $wide (param $index i32) (result i64) (i64.load (call $slot (local.get $index))))
  (func $narrow (param $index i32) (result i32) (i32.load (call $slot (local.get $index))))
  (func $length (param $index i32) (result i32) (i32.load offset=8 (call $slot (local.get $index))))
  (func $number (param $value i64) (result i64)
    (call $newNumber (global.get $context) (f64.convert_i64_s (local.get $value))))

  ;; Puts a string, a Uint8Array or a number in a slot. Gives 0 after throwing.
  (func $fill (param $slot i32) (param $value i64) (result i32)
    (local $tag i32) (local $address i32)
    (local.set $tag (i32.wrap_i64 (i64.shr_u (local.get $value) (i64.const 32))))
    (i64.store offset=8 (local.get $slot) (i64.const 0))
    (if (i32.lt_u (i32.add (local.get $tag) (i32.const 7)) (i32.const 2))
      (then
        (local.set $address
          (call $toText (global.get $context) (i32.add (local.get $slot) (i32.const 8)) (local.get $value) (i32.const 0)))
        (i32.store offset=12 (local.get $slot) (local.get $address)))
      (else
        (if (i32.ne (local.get $tag) (i32.const -1))
          (then (return (i32.eqz (call $toInteger (global.get $context) (local.get $slot) (local.get $value))))))
        (local.set $address
          (call $toBytes (global.get $context) (i32.add (local.get $slot) (i32.const 8)) (local.get $value)))))
    (i32.store (local.get $slot) (local.get $address))
    (local.get $address))

  ;; Every native function. QuickJS pads the arguments to the number declared,
  ;; which is kept above the low byte of $which.
  (func $native (param $context i32) (param $this i64) (param $given i32) (param $values i32) (param $which i32) (result i64)
    (local $count i32) (local $result i64) (local $owned i32)
    (local.set $result (global.get $exception))
    (block $thrown
      (loop $next
        (if (i32.lt_u (local.get $count) (i32.shr_u (local.get $which) (i32.const 8)))
          (then
            (br_if $thrown (i32.eqz (call $fill
              (call $slot (local.get $count))
              (i64.load (i32.add (local.get $values) (i32.shl (local.get $count) (i32.const 3)))))))
            (local.set $count (i32.add (local.get $count) (i32.const 1)))
            (br $next))))
      (local.set $result (call $dispatch (i32.and (local.get $which) (i32.const 255)))))
    (loop $next
      (if (local.get $count)
        (then
          (local.set $count (i32.sub (local.get $count) (i32.const 1)))
          (if (local.tee $owned (i32.load offset=12 (call $slot (local.get $count))))
            (then (call $freeText (local.get $context) (local.get $owned))))
          (br $next))))
    (local.get $result))

  (func $dispatch (param $which i32) (result i64)
{{- range .Reversed}}
    (block ${{.Name}}
{{- end}}
    (br_table {{range .Natives}}${{.Name}} {{end}}(local.get $which))
{{- range .Natives}}
    ) (return {{.Call}})
{{- end}})

  (func $decode (result i64)
    (call $newString (global.get $context)
      (i32.add (call $narrow (i32.const 0)) (call $narrow (i32.const 1)))
      (i32.sub (call $narrow (i32.const 2)) (call $narrow (i32.const 1)))))

  (func $encode (result i64)
    (call $newBytes (global.get $context) (call $narrow (i32.const 0)) (call $length (i32.const 0))))

  ;; The script may use the slots, so they are put back for $native to free.
  (func $evaluate (result i64)
    (local $source i32) (local $name i32) (local $result i64)
    (local.set $source (call $narrow (i32.const 0)))
    (local.set $name (call $narrow (i32.const 1)))
    (local.set $result
      (call $eval (global.get $context) (local.get $source) (call $length (i32.const 0)) (local.get $name) (i32.const 0)))
    (i32.store offset=12 (call $slot (i32.const 0)) (local.get $source))
    (i32.store offset=12 (call $slot (i32.const 1)) (local.get $name))
    (local.get $result))

  (func $runJobs (result i64)
    (local $status i32)
    (loop $next
      (br_if $next (i32.gt_s (local.tee $status (call $runJob (global.get $runtime) (global.get $unused))) (i32.const 0))))
    (select (global.get $exception) (global.get $undefined) (local.get $status)))

  ;; Writes to standard error, from where the host takes the reason for the trap.
  (func $abort (result i64)
    (i32.store offset=4 (global.get $slots) (call $length (i32.const 0)))
    (drop (call $print (i32.const 2) (global.get $slots) (i32.const 1) (global.get $unused)))
    unreachable)

  (func $callPrelude (param $name i32) (param $first i64) (param $second i64) (result i32)
    (i32.wrap_i64 (call $must (call $tryPrelude (local.get $name) (local.get $first) (local.get $second)))))

  (func $tryPrelude (param $name i32) (param $first i64) (param $second i64) (result i64)
    (local $function i64) (local $arguments i32) (local $result i64)
    (local.set $function (call $getProperty (global.get $context) (global.get $natives) (call $constant (local.get $name))))
    (local.set $arguments (call $allocate (i32.const 16)))
    (i64.store (local.get $arguments) (local.get $first))
    (i64.store offset=8 (local.get $arguments) (local.get $second))
    (local.set $result
      (call $callFunction (global.get $context) (local.get $function) (global.get $undefined) (i32.const 2) (local.get $arguments)))
    (call $free (local.get $arguments))
    (call $freeValue (global.get $context) (local.get $function))
    (local.get $result))

  ;; Compiles the source that the prelude gives for an import. Gives 0 after throwing.
  (func $loadModule (param $context i32) (param $name i32) (param $opaque i32) (result i32)
    (local $path i64) (local $source i64) (local $address i32) (local $module i64)
    (local.set $path (call $must (call $newString (local.get $context) (local.get $name) (call $strlen (local.get $name)))))
    (local.set $source (call $tryPrelude (i32.const {{.Offset "onImport"}}) (local.get $path) (global.get $undefined)))
    (call $freeValue (local.get $context) (local.get $path))
    (if (i64.eq (local.get $source) (global.get $exception)) (then (return (i32.const 0))))
    (local.set $address (call $toText (local.get $context) (global.get $unused) (local.get $source) (i32.const 0)))
    (call $freeValue (local.get $context) (local.get $source))
    (if (i32.eqz (local.get $address)) (then (return (i32.const 0))))
    (local.set $module (call $eval (local.get $context) (local.get $address) (i32.load (global.get $unused)) (local.get $name)
      (i32.const 0x21))) ;; JS_EVAL_TYPE_MODULE and JS_EVAL_FLAG_COMPILE_ONLY
    (call $freeText (local.get $context) (local.get $address))
    ;; The context keeps the module alive. The lower half of an exception is 0.
    (call $freeValue (local.get $context) (local.get $module))
    (i32.wrap_i64 (local.get $module)))

  (func $rejected (param $context i32) (param $promise i64) (param $reason i64) (param $handled i32) (param $opaque i32)
    (drop (call $callPrelude
      (select (i32.const {{.Offset "onHandled"}}) (i32.const {{.Offset "onRejected"}}) (local.get $handled))
      (local.get $promise) (local.get $reason))))

  (func $addNative (param $callback i32) (param $name i32) (param $index i32) (param $count i32)
    (local.set $name (call $constant (local.get $name)))
    (drop (call $setProperty (global.get $context) (global.get $natives) (local.get $name)
      (call $must (call $newFunction (global.get $context) (local.get $callback) (local.get $name) (local.get $count)
        (i32.const 1) ;; JS_CFUNC_generic_magic
        (i32.or (local.get $index) (i32.shl (local.get $count) (i32.const 8))))))))

  (func $boot
    (local $callbacks i32) (local $source i32) (local $size i32)
    (local.set $callbacks (table.grow (ref.null func) (i32.const 3)))
    (table.init $callbacks (local.get $callbacks) (i32.const 0) (i32.const 3))
    (global.set $slots (call $allocate (i32.const 64)))
    (global.set $unused (call $allocate (i32.const 4)))
    (global.set $text (call $allocate (i32.const {{.Constants.Size}})))
    (memory.init $constants (global.get $text) (i32.const 0) (i32.const {{.Constants.Size}}))

    (global.set $runtime (call $newRuntime))
    (if (i32.eqz (global.get $runtime)) (then unreachable))
    ;; Half of the stack that QuickJS is linked with, which is the most it supports.
    (call $setMaxStackSize (global.get $runtime) (i32.const 0x80000))
    (call $trackRejections (global.get $runtime) (i32.add (local.get $callbacks) (i32.const 1)) (i32.const 0))
    (call $setModuleLoader (global.get $runtime) (i32.const 0) (i32.add (local.get $callbacks) (i32.const 2)) (i32.const 0))
    (global.set $context (call $newContext (global.get $runtime)))
    (if (i32.eqz (global.get $context)) (then unreachable))
    (global.set $natives (call $must (call $newObject (global.get $context))))
{{- range .Natives}}
    (call $addNative (local.get $callbacks) (i32.const {{$.Offset .Name}}) (i32.const {{.Index}}) (i32.const {{.Count}}))
{{- end}}
    ;; The prelude takes the object over from the global, and keeps it alive.
    (drop (call $setProperty (global.get $context) (call $globalObject (global.get $context))
      (call $constant (i32.const {{.Offset "natives"}})) (global.get $natives)))

    ;; The segment is a length and then that many bytes, of which the last is a zero.
    (memory.init $prelude (global.get $unused) (i32.const 0) (i32.const 4))
    (local.set $source (call $allocate (local.tee $size (i32.load (global.get $unused)))))
    (memory.init $prelude (local.get $source) (i32.const 4) (local.get $size))
    (drop (call $must (call $eval (global.get $context) (local.get $source) (i32.sub (local.get $size) (i32.const 1))
      (call $constant (i32.const {{.Offset "prelude"}})) (i32.const 0))))
    (call $free (local.get $source)))

  (func $enter (param $export i32) (param $type i32) (result i32)
    (if (i32.eqz (global.get $context)) (then (call $boot)))
    (call $callPrelude (i32.const {{.Offset "enter"}}) (i64.extend_i32_u (local.get $export)) (i64.extend_i32_u (local.get $type))))

  (func (export "weir_describe") (drop (call $enter (i32.const 3) (i32.const 0))))
  (func (export "weir_validate") (param $type i32) (param i32) (result i32) (call $enter (i32.const 0) (local.get $type)))
  (func (export "weir_start") (param $type i32) (param i32) (result i32) (call $enter (i32.const 1) (local.get $type)))
  (func (export "weir_trigger") (param $type i32) (param i32) (result i32) (call $enter (i32.const 2) (local.get $type)))
  (func (export "weir_lookup") (param $type i32) (param i32) (result i32) (call $enter (i32.const 2) (local.get $type)))

  ;; What QuickJS imports. Local time is UTC, and the other hooks are never switched on.
  (func (export "host_get_timezone_offset") (param i32 i32) (result i32) (i32.const 0))
  (func (export "host_interrupt") (result i32) unreachable)
  (func (export "host_promise_rejection") (param i32 i32 i32) unreachable)
  (func (export "host_module_normalize") (param i32 i32) (result i32) unreachable)
  (func (export "host_module_load") (param i32 i32) (result i32) unreachable)
  (func (export "host_call") (param i32 i32 i32 i32 i32) (result i32) unreachable))
