package server

import (
	"io/fs"
	"net/http"
	"path"

	"github.com/gofiber/fiber/v2"

	"github.com/weirflow/weir/server/ui"
)

// canvasPolicy lets the page load only the bundle, call only this server, and never turn text into markup.
const canvasPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// The system's own table of types differs between machines.
var assetTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
}

// canvasRoutes are no part of the API. The page keeps its place in the URL's fragment.
func canvasRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/", permission: anyone, queryIsAttributes: true, handle: serveCanvas},
		{method: http.MethodGet, path: "/assets/{file}", permission: anyone, handle: serveAsset},
	}
}

func serveCanvas(r *request) error {
	if !r.serveBundled("index.html") {
		return refuse(http.StatusNotFound, "this binary was built without the canvas, which needs Node.js; `make` builds one with it")
	}
	r.c.Set(fiber.HeaderContentSecurityPolicy, canvasPolicy)
	r.c.Set(fiber.HeaderReferrerPolicy, "no-referrer")
	r.c.Set("Cross-Origin-Opener-Policy", "same-origin")
	return nil
}

func serveAsset(r *request) error {
	if !r.serveBundled("assets/" + r.param("file")) {
		return refuse(http.StatusNotFound, "the canvas has no such file; reload the page")
	}
	r.c.Set(fiber.HeaderCacheControl, "public, max-age=31536000, immutable") // its name has its hash
	return nil
}

func (r *request) serveBundled(name string) bool {
	data, err := fs.ReadFile(ui.Files, "dist/app/"+name)
	return err == nil && r.bytes(assetTypes[path.Ext(name)], data) == nil
}
