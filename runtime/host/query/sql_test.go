package query

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/record/recordtest"
)

const orders = `{"id":1,"name":"Ada","city":"Lyon","price":19.99,"qty":3,"paid":true,"ship":{"zip":"069"},"tags":["a","b"]}
{"id":2,"name":"Émile","city":"Oslo","price":0.10,"qty":2,"paid":false,"ship":{"zip":"015"},"tags":[]}
{"id":3,"name":"bo","city":"Lyon","price":5,"qty":null,"paid":true}`

// expect checks that each query is valid and gives its result, also when it is run again.
func (r *rig) expect(content string, results map[string]string) {
	r.t.Helper()
	for sql, want := range results {
		assert.NoError(r.t, r.check(sql), sql)
		for range 2 {
			got, err := r.run(sql, content)
			if !assert.NoError(r.t, err, sql) || !assert.Equal(r.t, want, got, sql) {
				break
			}
		}
	}
}

func TestConditions(t *testing.T) {
	results := map[string]string{}
	for condition, ids := range map[string]string{
		"city = 'Lyon'": "13", "CITY <> 'Lyon'": "2", `"city" = 'lyon'`: "", "FLOWFILE.id = '2'": "2",
		"city = 'Oslo' OR name = 'Ada'": "12", "city = 'Oslo' OR city = 'Lyon'": "123", "'Lyon' = city AND name IN ('bo', '')": "3",
		"city IN ('Oslo', 'Rome', 'Lyon', 'Oslo')": "123", "city NOT IN ('Oslo', 'Rome')": "13", "id IN ('a', 'b')": "",
		"city = 'Lyon' AND city = 'Oslo'": "", "name IN ('bo', 1, city)": "3", "(city = 'Oslo') IS NOT TRUE": "13",
		"paid = 1": "13", "paid": "13", "NOT paid": "2", "paid = true AND price > 5": "1", "paid = 'false' OR id >= 3": "23",
		"qty IS NULL": "3", "ship IS NOT NULL": "12", "qty <> 3": "2", "qty IS DISTINCT FROM 3": "23",
		"price = 0.1": "2", "price * qty = 59.97": "1", "price BETWEEN 1 AND 5": "3", "id % 2 = 1": "13",
		"id IN (1, '3')": "13", "qty NOT IN (2)": "1", "id NOT IN (1, NULL)": "", "name IN ('bo', 'Émile')": "23",
		"name LIKE '_mil%'": "2", "name LIKE 'a%'": "", "name ILIKE 'é%'": "2", "REGEXP_LIKE(name, '^[a-z]')": "3",
		"ship.zip = '015'": "2", "RPATH_STRING(ship, '/zip') = '069'": "1", "tags[2] = 'b'": "1", "CARDINALITY(tags) = 0": "2",
		"price > (SELECT AVG(price) FROM FLOWFILE)":                                             "1",
		"city IN (SELECT city FROM FLOWFILE WHERE qty IS NULL)":                                 "13",
		"EXISTS (SELECT 1 FROM FLOWFILE o WHERE o.id > FLOWFILE.id AND o.city = FLOWFILE.city)": "1",
	} {
		var want []string
		for _, id := range ids {
			want = append(want, `{"id":`+string(id)+`}`)
		}
		// The second form puts every value through the engine.
		for _, table := range []string{"flowfile", "(select * from flowfile) flowfile"} {
			results["select id from "+table+" where "+condition] = strings.Join(want, " ")
		}
	}
	newRig(t).expect(orders, results)
}

func TestValues(t *testing.T) {
	results := map[string]string{}
	for expression, want := range map[string]string{
		"price * qty": "59.97", "0.1 + 0.2": "0.3", "7 / 2": "3", "7 / 2.0": "3.5", "-qty": "-3", "qty + NULL": "null",
		"9223372036854775807 + 1": "9223372036854775808", "ROUND(price, 1)": "20.0", "FLOOR(-price)": "-20.0", "CEIL(price)": "20.0",
		"ABS(-2)": "2", "POWER(2, 3)": "8.0", "GREATEST(1, price)": "19.99", "NULLIF(id, 1)": "null", "COALESCE(NULL, paid)": "true",
		"id = 1": "true", "CASE WHEN paid THEN 'y' ELSE 'n' END": `"y"`, "CASE id WHEN 2, 1 THEN false END": "false",
		"name || '-' || id": `"Ada-1"`, "UPPER('émile')": `"ÉMILE"`, "INITCAP('de la')": `"De La"`, "CHAR_LENGTH('太郎')": "2",
		"SUBSTRING(city FROM 2 FOR 2)": `"yo"`, "LEFT('太郎', 1)": `"太"`, "RIGHT(city, 9)": `"Lyon"`, "POSITION('o' IN city)": "3",
		"TRIM(LEADING '0' FROM ship.zip)": `"69"`, "REPLACE(city, 'y', '')": `"Lon"`, "REGEXP_REPLACE(city, '(.)y', '$1$1')": `"LLon"`,
		"'it''s'": `"it's"`, "CAST(price AS INT)": "19", "CAST(ship.zip AS BIGINT)": "69", "CAST(id AS VARCHAR)": `"1"`,
		"CAST(qty AS DOUBLE) / 2": "1.5", "CAST(qty AS DECIMAL(5, 2)) / 2": "1.5", "CAST('TRUE' AS BOOLEAN)": "true",
		"RPATH(ship, '/zip')": `"069"`, "RPATH_INT(ship, '/zip')": "69", "ship": `{"zip":"069"}`, "COALESCE(tags, 1)": `["a","b"]`,
		"CURRENT_TIMESTAMP": "1955903400000", "CAST(CURRENT_DATE AS VARCHAR)": `"2031-12-24"`, "YEAR('2031-02-01')": "2031",
		"CAST(DATE '2031-01-31' + INTERVAL '1' MONTH AS VARCHAR)": `"2031-02-28"`, "EXTRACT(HOUR FROM CURRENT_TIME)": "18",
		"TIMESTAMPDIFF(DAY, DATE '2031-12-01', CURRENT_TIMESTAMP)": "23", "'2031-12-24 18:29:59' < CURRENT_TIMESTAMP": "true",
	} {
		results["SELECT "+expression+" AS v FROM FLOWFILE LIMIT 1"] = `{"v":` + want + `}`
	}
	newRig(t).expect(orders, results)
}

func TestShapes(t *testing.T) {
	newRig(t).expect(orders, map[string]string{
		"SELECT qty, id + 1, id, id FROM FLOWFILE WHERE id = 1;":                                                           `{"qty":3,"EXPR$1":2,"id":1,"id0":1}`,
		"SELECT id FROM FLOWFILE ORDER BY qty DESC LIMIT 2":                                                                `{"id":3} {"id":1}`,
		"SELECT -id AS n FROM FLOWFILE ORDER BY n OFFSET 2 ROWS":                                                           `{"n":-1}`,
		"SELECT DISTINCT city FROM FLOWFILE ORDER BY 1 DESC":                                                               `{"city":"Oslo"} {"city":"Lyon"}`,
		"SELECT COUNT(*) n, COUNT(qty) q, MAX(name) m FROM FLOWFILE":                                                       `{"n":3,"q":2,"m":"Émile"}`,
		"SELECT COUNT(*) n, SUM(qty) s FROM FLOWFILE WHERE id > 9":                                                         `{"n":0,"s":null}`,
		"SELECT COUNT(DISTINCT city) n, AVG(qty) a FROM FLOWFILE":                                                          `{"n":2,"a":2.5}`,
		"SELECT paid, LISTAGG(id, '+') s FROM FLOWFILE GROUP BY paid":                                                      `{"paid":false,"s":"2"} {"paid":true,"s":"1+3"}`,
		"SELECT SUM(id) OVER (ORDER BY id DESC) s FROM FLOWFILE":                                                           `{"s":3} {"s":5} {"s":6}`,
		"SELECT UPPER(city) c, COUNT(*) n FROM FLOWFILE GROUP BY c":                                                        `{"c":"LYON","n":2} {"c":"OSLO","n":1}`,
		"SELECT id % 2 AS odd, MAX(id) n FROM FLOWFILE GROUP BY 1":                                                         `{"odd":0,"n":2} {"odd":1,"n":3}`,
		"SELECT ship.zip, MAX(id) n FROM FLOWFILE f WHERE qty > 2 GROUP BY f.ship.zip":                                     `{"zip":"069","n":1}`,
		"SELECT id FROM FLOWFILE EXCEPT SELECT qty FROM FLOWFILE":                                                          `{"id":1}`,
		"SELECT city, SUM(price) AS total FROM FLOWFILE GROUP BY city HAVING total > 1":                                    `{"city":"Lyon","total":24.99}`,
		"SELECT a.name, b.name AS other FROM FLOWFILE a JOIN FLOWFILE b ON a.qty = b.id AND b.paid":                        `{"name":"Ada","other":"bo"}`,
		"WITH big AS (SELECT * FROM FLOWFILE WHERE price > 10) SELECT name, tags FROM big":                                 `{"name":"Ada","tags":["a","b"]}`,
		"SELECT id FROM (SELECT id, RANK() OVER (PARTITION BY city ORDER BY price) r FROM FLOWFILE) WHERE r = 2":           `{"id":1}`,
		"SELECT id" + strings.Repeat(", (SELECT name FROM FLOWFILE) IS NULL AS n", 10) + " FROM FLOWFILE LIMIT 0":          "",
		"SELECT 1" + strings.Repeat(" + (SELECT id FROM FLOWFILE LIMIT 1)", 20) + " AS n":                                  `{"n":21}`,
		"SELECT COUNT(*) n FROM (SELECT id FROM FLOWFILE" + strings.Repeat(" UNION ALL SELECT id FROM FLOWFILE", 19) + ")": `{"n":60}`,
	})
}

func TestFractionsSurviveDivision(t *testing.T) {
	newRig(t).expect(`{"p":10,"n":7,"big":9007199254740993,"f":0.1,"in":{"l":[10]}} {"p":0.125,"n":1,"f":0.2,"in":{"l":[0.5]}}`, map[string]string{
		"SELECT p, p / 4 AS a, n / 2 AS b FROM FLOWFILE LIMIT 1":                          `{"p":10,"a":2.5,"b":3}`,
		`SELECT "in".l[1] / 4 AS a FROM FLOWFILE LIMIT 1`:                                 `{"a":2.5}`,
		`SELECT RPATH("in", 'divide(/l[0], 4)') AS a FROM FLOWFILE LIMIT 1`:               `{"a":2.5}`,
		"SELECT s / 4 AS a FROM (SELECT SUM(p) s FROM FLOWFILE WHERE n = 7)":              `{"a":2.5}`,
		"SELECT ROUND(p * 100) / 100 a, FLOOR(p * 100) / 100 b FROM FLOWFILE WHERE n = 1": `{"a":0.13,"b":0.12}`,
		"SELECT CAST(n AS DECIMAL(9)) / 2 a, big * 1.0 / 2 b FROM FLOWFILE LIMIT 1":       `{"a":3.5,"b":4503599627370496.5}`,
		"SELECT AVG(f) a, AVG(big) b, AVG(n) c FROM FLOWFILE":                             `{"a":0.15,"b":9007199254740993.0,"c":4.0}`,
	})
}

func TestASubqueryForAValueHasAtMostOneRow(t *testing.T) {
	r := newRig(t)
	r.expect(orders, map[string]string{
		"SELECT (SELECT name FROM FLOWFILE WHERE id > 9) a, (SELECT tags FROM FLOWFILE WHERE id = 1) b": `{"a":null,"b":["a","b"]}`,
		"SELECT (SELECT (SELECT name FROM FLOWFILE ORDER BY id DESC LIMIT 1)) a":                        `{"a":"bo"}`,
		"SELECT (SELECT o.id FROM FLOWFILE o WHERE o.id = f.id + 1) v FROM FLOWFILE f":                  `{"v":2} {"v":3} {"v":null}`,
	})
	for _, sql := range []string{
		"SELECT (SELECT id FROM FLOWFILE)", "SELECT id FROM FLOWFILE f WHERE id = (SELECT o.id FROM FLOWFILE o WHERE o.city = f.city)",
	} {
		_, err := r.run(sql, orders)
		require.ErrorContains(t, err, "more than one row", sql)
	}
	assert.ErrorContains(t, r.check("SELECT (SELECT 1, 2)"), "must have one column")
}

func TestADecimalHasThePlacesOfItsCast(t *testing.T) {
	const price = "CAST(price AS DECIMAL(10, 2))"
	newRig(t).expect(`{"price":1} {"price":2.5}`, map[string]string{
		"SELECT CAST(1 AS DECIMAL(10,2)) v":                                                     `{"v":1.00}`,
		"SELECT " + price + " v FROM FLOWFILE ORDER BY v DESC":                                  `{"v":2.50} {"v":1.00}`,
		"SELECT DISTINCT *, -" + price + " * 2 v FROM FLOWFILE LIMIT 1":                         `{"price":1,"v":-2.00}`,
		"SELECT SUM(" + price + ") s, LISTAGG(" + price + ") l FROM FLOWFILE":                   `{"s":3.50,"l":"1.00,2.50"}`,
		"SELECT " + price + " || '€' a, CAST(" + price + " AS VARCHAR) b FROM FLOWFILE LIMIT 1": `{"a":"1.00€","b":"1.00"}`,
		"SELECT " + price + " v FROM FLOWFILE UNION VALUES (1), (0.125) ORDER BY 1":             `{"v":0.125} {"v":1.00} {"v":2.50}`,
	})
}

func TestAColumnOfTextMeetsOneOfNumbers(t *testing.T) {
	newRig(t).expect(`{"id":1,"ref":"02"} {"id":2,"ref":"none"}`, map[string]string{
		"SELECT b.id FROM FLOWFILE a JOIN FLOWFILE b ON a.ref = b.id":         `{"id":2}`,
		"SELECT id FROM FLOWFILE WHERE id NOT IN (SELECT ref FROM FLOWFILE)":  `{"id":1}`,
		"SELECT id FROM FLOWFILE WHERE ref IN (SELECT id AS n FROM FLOWFILE)": `{"id":1}`,
	})
}

func TestAGroupHasOnlyItsKeysAndAggregates(t *testing.T) {
	r := newRig(t)
	r.expect(orders, map[string]string{
		"SELECT city, SUM(id) AS id FROM FLOWFILE GROUP BY city HAVING id > 3":            `{"city":"Lyon","id":4}`,
		"SELECT UPPER(city) AS city FROM FLOWFILE GROUP BY city HAVING city = 'Oslo'":     `{"city":"OSLO"}`,
		"SELECT city AS c FROM FLOWFILE GROUP BY c HAVING MAX(id) > 1 ORDER BY city DESC": `{"c":"Oslo"} {"c":"Lyon"}`,
	})
	for _, clause := range []string{"HAVING qty > 1", "ORDER BY qty"} {
		assert.ErrorContains(t, r.check("SELECT city FROM FLOWFILE GROUP BY city "+clause), `"qty" must be in GROUP BY`)
	}
}

func TestValuesSurvive(t *testing.T) {
	const (
		fields = `"z":123456789012345678901234567890,"long":9007199254740993,"zip":"007","empty":"","名前":"太郎 😀","nil":null,` +
			`"exact":0.12345678901234567890,"in":{"b":[1.10,{"c":true}]},"nul":"a\u0000b"`
		plain  = `{` + fields + `}`
		spelt  = `{` + fields + `,"money":1.50,"e":1E3}`
		listed = `z, long, zip, empty, 名前, nil, exact, "in", nul`
	)
	newRig(t).expect(spelt, map[string]string{
		"SELECT * FROM FLOWFILE":                                            spelt,
		"SELECT * FROM FLOWFILE ORDER BY z":                                 spelt,
		"SELECT " + listed + ", money, e FROM FLOWFILE":                     spelt,
		"SELECT " + listed + ", money, e FROM FLOWFILE ORDER BY 1":          spelt,
		"SELECT *, z + 1 AS next FROM FLOWFILE":                             strings.TrimSuffix(spelt, "}") + `,"next":123456789012345678901234567891}`,
		"SELECT DISTINCT " + listed + " FROM FLOWFILE":                      plain,
		"SELECT " + listed + " FROM (SELECT * FROM FLOWFILE)":               plain,
		"SELECT FIRST_VALUE(zip) OVER () zip FROM FLOWFILE":                 `{"zip":"007"}`,
		"SELECT zip FROM FLOWFILE GROUP BY zip":                             `{"zip":"007"}`,
		"SELECT zip FROM FLOWFILE WHERE zip IN ('007', 'x') AND empty = ''": `{"zip":"007"}`,
		"SELECT long > 9007199254740992 AS v FROM FLOWFILE":                 `{"v":true}`,
		"SELECT SUM(long) a, MIN(exact) b FROM FLOWFILE":                    `{"a":9007199254740993,"b":0.12345678901234567890}`,
		"SELECT zip FROM FLOWFILE WHERE long = 9007199254740992":            "",
	})
}

func TestCSVToCSV(t *testing.T) {
	r := newRig(t)
	r.use("reader", "CSVReader", nil)
	r.use("writer", "CSVRecordSetWriter", nil)
	r.expect("zip,unit price,qty\n007,1.50,10\n0150,,9\n12,2,\n", map[string]string{
		"SELECT * FROM FLOWFILE WHERE qty > 9":                "zip,unit price,qty 007,1.50,10",
		"SELECT zip FROM FLOWFILE WHERE qty > 99":             "zip",
		`SELECT zip, "unit price" * qty AS t FROM FLOWFILE`:   "zip,t 007,15.0 0150, 12,",
		`SELECT *, qty + 1 AS n FROM FLOWFILE WHERE qty < 10`: "zip,unit price,qty,n 0150,,9,10",
		"SELECT qty FROM FLOWFILE WHERE qty > 0 ORDER BY qty": "qty 9 10",
	})
	r.expect("a,b\n", map[string]string{"SELECT COUNT(a) n FROM FLOWFILE": "n 0", "SELECT * FROM FLOWFILE": "a,b"})
}

func TestTimesKeepTheirSpelling(t *testing.T) {
	r := newRig(t)
	r.use("reader", "JsonTreeReader", recordtest.Properties{"Date Format": "dd.MM.yyyy"})
	r.expect(`{"d":"01.02.2031"} {"d":"24.12.2030"}`, map[string]string{
		"SELECT d FROM FLOWFILE ORDER BY d":             `{"d":"24.12.2030"} {"d":"01.02.2031"}`,
		"SELECT MAX(d) d FROM FLOWFILE":                 `{"d":"01.02.2031"}`,
		"SELECT d FROM FLOWFILE WHERE d < '2031-01-01'": `{"d":"24.12.2030"}`,
	})
}

func TestTheWriterGetsTheSchemaOfTheResult(t *testing.T) {
	r := newRig(t)
	r.use("writer", "JsonRecordSetWriter", recordtest.Properties{"Schema Write Strategy": "full-schema-attribute"})
	_, err := r.run("SELECT name, id > 1 AS late FROM FLOWFILE", orders)
	require.NoError(t, err)
	assert.Regexp(t, `"name":"name".*"string".*"name":"late".*"boolean"`, r.attributes["avro.schema"])
	assert.NotContains(t, r.attributes["avro.schema"], "city")
	assert.Equal(t, "3", r.attributes["record.count"])
}

func TestEmptyInputAndChangingFields(t *testing.T) {
	r := newRig(t)
	const sql = "SELECT * FROM (SELECT * FROM FLOWFILE) WHERE a > 0"
	for _, content := range []string{`{"a":1}`, ``, `{"b":2,"a":1}`, ``, `{"a":1}`} {
		r.expect(content, map[string]string{sql: content})
	}
}

func TestMistakesShowAtValidation(t *testing.T) {
	r := newRig(t)
	for sql, message := range map[string]string{
		"SELEKT * FROM FLOWFILE":                          "expected SELECT",
		"SELECT *\nFROM FLOWFILE WHERE":                   "line 2",
		"SELECT * FROM orders":                            `there is no table "orders"`,
		"SELECT UPER(a) FROM FLOWFILE":                    "did you mean UPPER?",
		"SELECT UPPER(a, b) FROM FLOWFILE":                "must be 1",
		"SELECT 'a FROM FLOWFILE":                         "not closed",
		"SELECT from FROM FLOWFILE":                       "in double quotes",
		"SELECT 1 FROM FLOWFILE WHERE COUNT(*) > 1":       "misuse of aggregate",
		"SELECT a FROM FLOWFILE ORDER BY 2":               "no column 2",
		"SELECT a FROM FLOWFILE UNION SELECT 1, 2":        "same number of result columns",
		"SELECT RPATH(a, '/b[') FROM FLOWFILE":            "in the second argument of RPATH",
		"SELECT a FROM FLOWFILE WHERE a = '${x}' AND AND": "expected a value",
		"SELECT a, COUNT(*) FROM FLOWFILE":                `"a" must be in GROUP BY`,
		"SELECT a, b + 1 FROM FLOWFILE GROUP BY a":        `"b" must be in GROUP BY`,
		"SELECT * FROM FLOWFILE GROUP BY a":               `* cannot`,
	} {
		assert.ErrorContains(t, r.check(sql), message, sql)
	}
}

func TestMistakesThatOnlyRecordsShow(t *testing.T) {
	r := newRig(t)
	for sql, message := range map[string]string{
		"SELECT namee FROM FLOWFILE":                      `no column "namee"; did you mean name?`,
		"SELECT id FROM FLOWFILE WHERE cty = 'Lyon'":      `no column "cty"`,
		`SELECT id FROM FLOWFILE WHERE city = "Lyon"`:     `no column "Lyon"`,
		"SELECT cty FROM (SELECT * FROM FLOWFILE)":        `no column "cty"`,
		"SELECT *, 1 AS ship FROM FLOWFILE":               `line 3: only some records have a field "ship"`,
		"SELECT name + 1 FROM FLOWFILE":                   `line 1: "Ada" is not a number`,
		"SELECT 1 / (qty - 2) FROM FLOWFILE":              "line 2: division by zero",
		"SELECT id FROM FLOWFILE WHERE name > 1":          "cannot compare",
		"SELECT SUM(city) FROM FLOWFILE":                  `SUM: "Lyon" is not a number`,
		"SELECT CAST(name AS DATE) FROM FLOWFILE LIMIT 1": "is not a date",
	} {
		_, err := r.run(sql, orders)
		assert.ErrorContains(t, err, message, sql)
	}
	_, err := r.run("SELECT COUNT(*) FROM FLOWFILE", orders+"\n{broken}")
	assert.ErrorContains(t, err, "line 4: expected a name")
}

// Whatever a query does with values of the wrong kind, it gives an error or well-formed records.
func TestRandomExpressions(t *testing.T) {
	rng, r, answered := rand.New(rand.NewPCG(1, 2)), newRig(t), 0
	pick := func(choices string) string {
		all := strings.Split(choices, ";")
		return all[rng.IntN(len(all))]
	}
	for range 1200 {
		sql := pick("SELECT $ FROM FLOWFILE;SELECT * FROM FLOWFILE WHERE $ ORDER BY $;SELECT DISTINCT $ FROM FLOWFILE;" +
			"SELECT MAX($), SUM($), LISTAGG($) FROM FLOWFILE GROUP BY $;SELECT MIN($) OVER (ORDER BY $ ROWS 1 PRECEDING) FROM FLOWFILE")
		for depth := 0; strings.Contains(sql, "$"); depth++ {
			next := pick("id;name;price;qty;paid;ship;tags;NULL;'';'7';-1;0;1e308;1e-400;9223372036854775807;CURRENT_DATE;CURRENT_TIME")
			if depth < 4 && rng.IntN(2) == 0 {
				next = pick("($ + $);($ * $);($ / $);($ % $);($ || $);($ < $);($ = $);($ IN ($, 'a'));($ LIKE $);$[$];ROUND($, $);FLOOR($);" +
					"SUBSTRING($, $, $);RIGHT($, $);COALESCE($, $);LEAST($, $);POWER($, $);CAST($ AS INT);CAST($ AS DATE);" +
					"CAST($ AS DECIMAL(9, 2));RPATH($, '/zip');TIMESTAMPADD(DAY, $, $);TIMESTAMPDIFF(MONTH, $, $);(SELECT $ FROM FLOWFILE LIMIT 1)")
			}
			sql = strings.Replace(sql, "$", next, 1)
		}
		require.NotPanics(t, func() {
			if result, err := r.run(sql, orders); err == nil {
				answered++
				require.True(t, json.Valid([]byte("["+strings.ReplaceAll(result, "} {", "},{")+"]")), "%s gave %s", sql, result)
			}
		}, sql)
	}
	assert.Greater(t, answered, 400)
}
