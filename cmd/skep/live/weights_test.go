//go:build live

package live

import (
	"path/filepath"

	"github.com/skep-agent/skep/cmd/internal/toolcache"
)

const weightsURL = "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/" +
	"{config.json,tokenizer.json,tokenizer_config.json,special_tokens_map.json,model.safetensors}"

// llama.cpp's own converter is in none of its packages. Ollama has one, behind its server.
const convert = `
ollama=$1
export HOME=$PWD
echo 'FROM .' >Modelfile
"$ollama" serve >serve.log 2>&1 &
until "$ollama" list >/dev/null 2>&1; do kill -0 $! || { cat serve.log; exit 1; }; sleep 0.2; done
"$ollama" create model
mv "$("$ollama" show --modelfile model | sed -n 's/^FROM //p')" model.gguf
rm -r .ollama model.safetensors
`

// weights returns the path of a small instruction-tuned model, as GGUF.
func weights() (string, error) {
	dir, err := toolcache.Ensure("smollm2-135m-instruct", func(dir string) error {
		err := toolcache.Run("curl", "--fail", "--location", "--no-progress-meter", "--fail-early", "--create-dirs", "--output-dir", dir, "--remote-name", weightsURL)
		if err != nil {
			return err
		}
		bin, err := toolcache.Conda("ollama-0.24.0", "ollama=0.24.0=cpu*")
		if err != nil {
			return err
		}
		// In namespaces of its own, that server meets no Ollama of the user's, and ends with the script.
		return toolcache.Run("bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent", "--dev-bind", "/", "/", "--chdir", dir,
			"--clearenv", "--setenv", "PATH", "/usr/bin:/bin", "sh", "-ec", convert, "convert", filepath.Join(bin, "ollama"))
	})
	return filepath.Join(dir, "model.gguf"), err
}
