package formats

import (
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/language/python"
)

// knownModules are those outside the standard library that published tasks and their tests import. Only
// these are installed unasked: any other name in an import may be a typing mistake that a stranger has registered.
var knownModules = strings.Fields(`Crypto Levenshtein PIL blake3 bs4 chardet cryptography cv2 dateutil django docx faker flask
	flask_login flask_mail flask_restful flask_wtf folium gensim geopandas geopy holidays keras librosa lxml matplotlib mechanize
	mpl_toolkits natsort networkx nltk numpy openpyxl pandas prettytable psutil pyfakefs pyquery pytesseract python_http_client pytz regex
	requests requests_mock rsa scipy seaborn sendgrid shapely skimage sklearn sortedcontainers soundfile statsmodels sympy tensorflow
	textblob texttable werkzeug wikipedia wordcloud wordninja wtforms xlwt xmltodict yaml`)

// packagesFor lists the known packages that sources import.
func packagesFor(sources ...string) (packages []string) {
	for _, source := range sources {
		imported := python.ImportedNames(source)
		for _, name := range knownModules {
			if imported[name] {
				packages = append(packages, python.Distribution(name))
			}
		}
	}
	slices.Sort(packages)
	return slices.Compact(packages)
}
