package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"

	"golang.org/x/net/http2"
	"tailscale.com/control/controlhttp/controlhttpserver"
	"tailscale.com/tailcfg"
	"tailscale.com/types/key"
)

// handleNoise ends the nodes' encrypted channel here, not in testcontrol, so that private sees what they send.
func handleNoise(public *http.ServeMux, private http.Handler) {
	secret := key.NewMachine()
	public.HandleFunc("GET /key", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, tailcfg.OverTLSPublicKeyResponse{PublicKey: secret.Public()})
	})
	public.HandleFunc("/ts2021", func(w http.ResponseWriter, r *http.Request) {
		conn, err := controlhttpserver.AcceptHTTP(r.Context(), w, r, secret, nil)
		if err != nil {
			log.Print(err)
			return
		}
		defer conn.Close()
		ctx := machineContext{r.Context(), conn.Peer()}
		new(http2.Server).ServeConn(conn, &http2.ServeConnOpts{Context: ctx, Handler: private})
	})
}

type machineKey struct{}

// machineContext tells handlers which machine is calling.
type machineContext struct {
	context.Context
	machine key.MachinePublic
}

func (c machineContext) Value(k any) any {
	// testcontrol's own key is not exported, so it is matched by name.
	if k == (machineKey{}) || fmt.Sprintf("%T", k) == "testcontrol.peerMachinePublicContextKey" {
		return c.machine
	}
	return c.Context.Value(k)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	json.NewEncoder(w).Encode(body)
}
