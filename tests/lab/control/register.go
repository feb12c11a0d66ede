package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"tailscale.com/tailcfg"
	"tailscale.com/tstest/integration/testcontrol"
	"tailscale.com/types/key"
	"tailscale.com/util/must"
)

// registrar adds what testcontrol lacks: a node that has joined needs no auth key when its daemon restarts,
// logging out expires it, and a machine that logs in again keeps its address.
type registrar struct {
	control *testcontrol.Server
	keys    *credentials
	mu      sync.Mutex
}

func (g *registrar) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req tailcfg.RegisterRequest
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil || req.NodeKey.IsZero() {
		http.Error(w, "malformed registration", http.StatusBadRequest)
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	reply(w, http.StatusOK, g.register(r.Context(), req))
}

func (g *registrar) register(ctx context.Context, req tailcfg.RegisterRequest) tailcfg.RegisterResponse {
	node := g.nodeOf(ctx.Value(machineKey{}).(key.MachinePublic))
	known := node != nil && node.Key == req.NodeKey
	switch {
	case !req.Expiry.IsZero() && req.Expiry.Before(time.Now()): // a logout
		if known {
			node.KeyExpiry = req.Expiry
			g.control.UpdateNode(node)
		}
		return tailcfg.RegisterResponse{NodeKeyExpired: true}
	case known:
		return g.forward(ctx, req)
	case req.Auth == nil:
		return tailcfg.RegisterResponse{Error: "the lab has no interactive login: pass an auth key"}
	}
	held, valid := g.keys.tagsOf(req.Auth.AuthKey)
	tags := req.Hostinfo.RequestTags
	switch {
	case !valid:
		// Echoed so that tests can see whether a caller leaks it.
		return tailcfg.RegisterResponse{Error: fmt.Sprintf("invalid key: %s is not valid", req.Auth.AuthKey)}
	case len(tags) == 0:
		tags = held
	case !g.keys.permit(held, tags):
		return tailcfg.RegisterResponse{Error: notPermitted(tags)}
	}
	if node != nil {
		req.OldNodeKey = node.Key
	}
	return g.enrol(ctx, req, tags)
}

// enrol plays through an interactive login, the only path on which testcontrol retires a machine's old node key.
func (g *registrar) enrol(ctx context.Context, req tailcfg.RegisterRequest, tags []string) tailcfg.RegisterResponse {
	req.Followup = g.forward(ctx, req).AuthURL
	g.control.CompleteAuth(req.Followup)
	res := g.forward(ctx, req)

	node := g.control.Node(req.NodeKey)
	node.KeyExpiry, node.Tags, node.Hostinfo = time.Time{}, tags, req.Hostinfo.View()
	g.control.UpdateNode(node)
	return res
}

func (g *registrar) forward(ctx context.Context, req tailcfg.RegisterRequest) (res tailcfg.RegisterResponse) {
	req.Auth = &tailcfg.RegisterResponseAuth{AuthKey: authKey}
	body := bytes.NewReader(must.Get(json.Marshal(req)))
	recorder := httptest.NewRecorder()
	// Not cancellable: half a login would leave two nodes with one address.
	ctx = context.WithoutCancel(ctx)
	g.control.ServeHTTP(recorder, httptest.NewRequestWithContext(ctx, "POST", "/machine/register", body))
	must.Do(json.Unmarshal(recorder.Body.Bytes(), &res))
	return res
}

func (g *registrar) nodeOf(machine key.MachinePublic) *tailcfg.Node {
	for _, node := range g.control.AllNodes() {
		if node.Machine == machine {
			return node
		}
	}
	return nil
}
