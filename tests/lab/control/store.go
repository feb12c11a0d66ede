package main

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"

	"tailscale.com/tailcfg"
	"tailscale.com/util/must"
)

// store keeps the nodes in a file, as a real control plane keeps them in its database.
type store struct {
	path      string
	registrar *registrar
}

// load brings the nodes back as they were: a key that had expired stays expired, and any other key stays unknown.
func (s store) load() {
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	must.Do(err)
	var nodes []*tailcfg.Node
	must.Do(json.Unmarshal(data, &nodes))
	// testcontrol numbers nodes and users as they join, and lists them in that order.
	for _, node := range nodes {
		req := tailcfg.RegisterRequest{Version: node.Cap, NodeKey: node.Key, Hostinfo: node.Hostinfo.AsStruct()}
		s.registrar.enrol(machineContext{context.Background(), node.Machine}, req, node.Tags)
		s.registrar.control.UpdateNode(node)
	}
}

// saveAfter writes the file whenever a node has been heard.
func (s store) saveAfter(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r)
		s.registrar.mu.Lock()
		defer s.registrar.mu.Unlock()
		must.Do(os.WriteFile(s.path+".new", must.Get(json.Marshal(s.registrar.control.AllNodes())), 0o600))
		must.Do(os.Rename(s.path+".new", s.path))
	})
}
